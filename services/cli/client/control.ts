import type { Command } from 'commander';
import type { AppClient, Status } from '../../../shared/client/index.ts';
import { describeStatus } from '../terminal/reports.ts';
import { print } from '../terminal/text.ts';
import { type AppOptions, connectApp, withAppOptions } from './connect.ts';

/** Defines a command that makes one call about a broadcast and prints its status. */
export function defineControl(
  command: Command,
  description: string,
  call: (app: AppClient, id: string, flags: Record<string, unknown>) => Promise<Status>,
): void {
  withAppOptions(command)
    .description(description)
    .argument('<id>', 'the broadcast')
    .action(async (id: string, options: AppOptions) =>
      print(options, await call(await connectApp(options), id, { ...options }), describeStatus),
    );
}
