import type { Command } from 'commander';
import { broadcastOf, withBroadcastOptions } from '../client/broadcast-options.ts';
import { connectApp } from '../client/connect.ts';
import { type SendingOptions, sendBroadcast, withSendingOptions } from '../client/sending.ts';

async function run(file: string | undefined, options: SendingOptions): Promise<void> {
  const request = await broadcastOf(file, { ...options });
  await sendBroadcast(await connectApp(options), options, request);
}

export function define(command: Command): void {
  withSendingOptions(withBroadcastOptions(command))
    .description(
      'Show who a broadcast reaches, ask, fire it and follow it. Exits with 1 if it is cancelled, a push fails or nobody gets it.',
    )
    .addHelpText('after', '\nExample:\n  salvo fire --topic sport --title "Full time" --body "It ends 2-1."')
    .action(run);
}
