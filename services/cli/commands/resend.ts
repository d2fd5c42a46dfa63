import type { Command } from 'commander';
import { connectApp } from '../client/connect.ts';
import { previewFollowUp, type SendingOptions, send, withFollowUpOptions } from '../client/sending.ts';

export function define(command: Command): void {
  withFollowUpOptions(command)
    .description('Send a broadcast again to those for whom it failed, expired or was cancelled.')
    .action(async (id: string, { undoSeconds, ...options }: SendingOptions) => {
      const app = await connectApp(options);
      await send(app, options, {
        preview: async () => previewFollowUp(app, id, { kind: 'resend' }, (await app.status(id)).message),
        fire: () => app.resend(id, { undoSeconds }, { idempotencyKey: options.idempotencyKey }),
      });
    });
}
