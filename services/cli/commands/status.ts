import type { Command } from 'commander';
import { invalidField } from '../../../shared/domain/common/errors.ts';
import { type AppOptions, connectApp, withAppOptions } from '../client/connect.ts';
import { wholeNumber } from '../options.ts';
import { describeHistory, describeStatus } from '../terminal/reports.ts';
import { print } from '../terminal/text.ts';
import { watch } from '../terminal/watch.ts';

interface Options extends AppOptions {
  watch?: boolean;
  limit: number;
  search?: string;
  label?: string;
  from?: string;
  to?: string;
}

async function run(id: string | undefined, options: Options): Promise<void> {
  if (options.watch && !id) throw invalidField('--watch', "give a broadcast's id; `salvo status` lists them");
  const app = await connectApp(options);
  if (!id) {
    const { limit, search, label, from, to } = options;
    const page = await app.broadcastPage({ limit, search, label, from, to });
    return print(options, page, ({ broadcasts }) => describeHistory(broadcasts));
  }
  const status = await app.status(id);
  print(options, options.watch ? await watch(app, status) : status, describeStatus);
}

export function define(command: Command): void {
  withAppOptions(command)
    .description("Show a broadcast's counts and problems, or list the recent broadcasts.")
    .argument('[id]', 'the broadcast')
    .option('--watch', 'follow it to its end')
    .option('--limit <number>', 'how many to list', wholeNumber(1, 100), 20)
    .option('--search <words>', 'list those that have these words')
    .option('--label <name>', 'list those that have this label')
    .option('--from <date>', 'list those fired on or after this date in UTC, such as 2027-03-28')
    .option('--to <date>', 'list those fired on or before this date')
    .action(run);
}
