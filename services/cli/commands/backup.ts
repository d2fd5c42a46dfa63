import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Command } from 'commander';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { type ArchiveEntry, writeArchive } from '../../../shared/store/backup/archive.ts';
import { readEverything } from '../../../shared/store/backup/backup.ts';
import { RedisClock } from '../../../shared/store/redis/clock.ts';
import type { Connection } from '../../../shared/store/redis/connect.ts';
import { replyCode } from '../../../shared/store/redis/faults.ts';
import { writeWhole } from '../files.ts';
import { auditCommand, runOnRedis } from '../maintenance/on-redis.ts';
import { readSettings } from '../settings.ts';
import { formatCount, print } from '../terminal/text.ts';

interface Options {
  force?: boolean;
  json?: boolean;
}

async function auditBackup(redis: Connection, file: string): Promise<void> {
  const target = file === '-' ? 'standard output' : basename(file);
  await auditCommand(redis, 'salvo backup', { action: 'data.backup', target, summary: target }).catch((error) => {
    if (replyCode(error) !== 'READONLY') throw error;
    process.stderr.write('This Redis is a replica, so the backup is not in the audit log.\n');
  });
}

function run(file: string, options: Options): Promise<void> {
  const settings = readSettings();
  if (!settings.redisUrl && !existsSync(settings.dataDir)) {
    throw new SalvoError(
      'not-found',
      `There is no data in ${settings.dataDir}. Set SALVO_DATA_DIR or SALVO_REDIS_URL.`,
    );
  }
  return runOnRedis(settings, async (redis) => {
    const clock = new RedisClock(redis);
    await clock.sync();
    let subscribers = 0;
    async function* counted(): AsyncGenerator<ArchiveEntry[]> {
      for await (const entries of readEverything(redis, clock.now())) {
        for (const entry of entries) {
          if (entry.kind === 'rows') subscribers += entry.rows.length;
          // By now the data is known to be Salvo's. A backup that is cut short may still have carried some of it off.
          if (entry.kind === 'salvo-backup') await auditBackup(redis, file);
        }
        yield entries;
      }
    }
    if (file === '-') return writeArchive(counted(), process.stdout);
    await writeWhole(file, options.force, (output) => writeArchive(counted(), output));
    print(
      options,
      { file, subscribers },
      () => `Wrote ${formatCount(subscribers)} subscribers and all other data to ${file}.`,
    );
  });
}

export function define(command: Command): void {
  command
    .description("Write all of Salvo's data to a file, given SALVO_REDIS_URL or SALVO_DATA_DIR. Salvo may be running.")
    .argument('<file>', 'where to write, readable by its owner alone; - for standard output')
    .option('--force', 'replace the file if it exists')
    .option('--json', 'print the result as JSON')
    .action(run);
}
