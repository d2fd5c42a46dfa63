// Format 2 wrote the devices that a collapse id had reached in the way of a job's items, and not as sets of ids.
import { packIds } from '../../../domain/packed/id-sets.ts';
import type { Database } from '../../database.ts';
import { numberPairs, Transaction } from '../../redis/transaction.ts';
import { unpackItems } from '../../tubes/jobs.ts';
import type { MigrationStep } from '../step.ts';

async function convert(db: Database, key: string): Promise<void> {
  const [entries, expiresAt] = await Promise.all([
    db.redis.zrange(key, 0, -1, 'WITHSCORES'),
    db.redis.pexpiretime(key),
  ]);
  const log = key.replace(/:collapse-reached:(?=\d+:[^:]+$)/, ':collapse-log:');
  if (log === key) return;
  const step = new Transaction();
  for (const [items, dueAt] of numberPairs(entries)) {
    for (const set of packIds(unpackItems<number>(items)).values()) step.add('ZADD', log, 'GT', String(dueAt), set);
  }
  if (expiresAt > 0) step.add('PEXPIREAT', log, expiresAt);
  await step.add('DEL', key).commit(db.redis, 'running-work');
}

export const collapseLogs: MigrationStep = {
  name: 'logs of collapse ids',
  run: (db) =>
    db.walk('salvo:{*}:*:collapse-reached:*', async (found) => {
      for (const key of found) if ((await db.redis.type(key)) === 'zset') await convert(db, key);
    }),
};
