import { type Command, Option } from 'commander';
import { EXPORT_FORMATS, type ExportFormat } from '../../../shared/domain/readers/transfer.ts';
import { type AppOptions, connectApp, withAppOptions } from '../client/connect.ts';
import { formatNamedBy, saveBytes } from '../files.ts';
import { progressBar } from '../terminal/progress.ts';
import { formatCount, print } from '../terminal/text.ts';

interface Options extends AppOptions {
  format?: ExportFormat;
  force?: boolean;
  users?: boolean;
}

const NEWLINE = 10;

const HELP = `
Examples:
  salvo export subscribers.ndjson.gz --app news
  salvo export subscribers.csv
  salvo export users.csv --users
  salvo export --format csv | head`;

async function run(path: string, options: Options): Promise<void> {
  const format = options.format ?? formatNamedBy(path) ?? 'ndjson';
  const app = await connectApp(options);
  const subject = options.users ? 'users' : 'subscribers';
  const bytes = options.users ? app.exportUsers(format) : app.exportSubscribers(format);
  if (path === '-') return saveBytes(bytes, path, false);

  const bar = process.stderr.isTTY ? progressBar('Exporting') : undefined;
  const { active = 0, retired = 0, optedOut = 0 } = bar && !options.users ? await app.totals() : {};
  let exported = format === 'csv' ? -1 : 0;
  async function* counting(): AsyncGenerator<Uint8Array> {
    for await (const chunk of bytes) {
      for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) exported++;
      bar?.update(exported, active + retired + optedOut);
      yield chunk;
    }
    bar?.finish();
  }
  await saveBytes(counting(), path, options.force);
  print(options, { exported, file: path, format }, () => `Wrote ${formatCount(exported)} ${subject} to ${path}.`);
}

export function define(command: Command): void {
  withAppOptions(command)
    .description('Write every subscriber, retired ones too, in a form that `salvo import` reads back.')
    .argument('[file]', 'where to write, gzipped if it ends in .gz; - for standard output', '-')
    .addOption(new Option('--format <name>', 'default: csv for a .csv file, else ndjson').choices(EXPORT_FORMATS))
    .option('--users', 'write the users, with their attributes')
    .option('--force', 'replace the file if it exists')
    .addHelpText('after', HELP)
    .action(run);
}
