import type { Command } from 'commander';
import { narrowedTo } from '../../../shared/domain/messages/message.ts';
import { connectApp } from '../client/connect.ts';
import { previewFollowUp, type SendingOptions, send, withFollowUpOptions } from '../client/sending.ts';

async function run(id: string, variant: string, options: SendingOptions): Promise<void> {
  const app = await connectApp(options);
  await send(app, options, {
    async preview() {
      const { message } = await app.status(id);
      return previewFollowUp(app, id, { kind: 'winner', variant }, narrowedTo(message, variant) ?? message);
    },
    fire: () => app.fireWinner(id, { variant, undoSeconds: options.undoSeconds }),
  });
}

export function define(command: Command): void {
  withFollowUpOptions(command)
    .description("Send a test's winning variant to the rest of its audience.")
    .argument('<variant>', 'its name, such as B')
    .action(run);
}
