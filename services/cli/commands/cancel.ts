import type { Command } from 'commander';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { type AppOptions, connectApp, withAppOptions } from '../client/connect.ts';
import { describeStatus } from '../terminal/reports.ts';
import { print } from '../terminal/text.ts';

export function define(command: Command): void {
  withAppOptions(command)
    .description(
      'Stop what is left of a broadcast. Pushes that a provider has accepted cannot be recalled. Exits with 1 if it is too late.',
    )
    .argument('<id>', 'the broadcast')
    .action(async (id: string, options: AppOptions) => {
      const app = await connectApp(options);
      const status = await app.cancel(id);
      print(options, status, describeStatus);
      if (status.state === 'done') {
        throw new SalvoError(
          'conflict',
          `Too late: it had finished, so nothing was cancelled. To correct it on the phones, run: salvo correct ${id} --to received`,
        );
      }
    });
}
