// Brings an older format up to date. Progress is kept in Redis, so any node can go on from where another was cut off.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { scanKeys } from '../redis/scan.ts';
import { Transaction } from '../redis/transaction.ts';
import { FORMAT_VERSION, settleFormat } from './format.ts';
import { type Lock, takeLock } from './lock.ts';
import { shutOutOldNodes } from './old-nodes.ts';
import type { Migration, MigrationStep } from './step.ts';
import { FORMAT_2_STEPS } from './steps.ts';

const WAIT_POLL_MS = 200;
const PROGRESS_LOG_MS = 5000;

function note(lock: Lock, field: string, value: string): Promise<void> {
  return lock.commit(new Transaction().add('HSET', keys.migration, field, value));
}

function walkerFor({ name }: MigrationStep, { redis }: Database, log: Logger, lock: Lock): Migration['walk'] {
  let [walks, visited, loggedAt] = [0, 0, performance.now()];
  return async (pattern, visit) => {
    // A step may walk one pattern twice, so each walk is told by its turn as well.
    const walk = `${name} ${++walks} ${pattern}`;
    for await (const batch of scanKeys(redis, pattern, (server) => redis.hget(keys.migration, `${walk} ${server}`))) {
      await visit(batch.keys);
      await note(lock, `${walk} ${batch.server}`, batch.cursor);
      visited += batch.keys.length;
      if (performance.now() - loggedAt < PROGRESS_LOG_MS) continue;
      loggedAt = performance.now();
      log.info(`Upgrade step "${name}" has been through ${visited} keys`);
    }
  };
}

async function runSteps(db: Database, log: Logger, lock: Lock, steps: MigrationStep[]): Promise<void> {
  const { redis } = db;
  log.info(`Upgrading the stored data to format ${FORMAT_VERSION}`);
  await shutOutOldNodes(db, log, lock);
  const startedAt = Number(await redis.hget(keys.format, 'migratingSince'));
  for (const [position, step] of steps.entries()) {
    if (await redis.hexists(keys.migration, step.name)) continue;
    log.info(`Upgrade step ${position + 1} of ${steps.length}: ${step.name}`);
    await step.run({ ...db, log, startedAt, walk: walkerFor(step, db, log, lock) });
    await note(lock, step.name, 'done');
  }
  // The old workers' reports have an old shape.
  const end = new Transaction().add('DEL', keys.nodes).add('DEL', keys.heartbeats);
  await lock.commit(end.add('DEL', keys.migration).add('HDEL', keys.format, 'migratingSince'));
  log.info(`The stored data is now in format ${FORMAT_VERSION}`);
}

/** Returns once the format is current, whether this node migrated it or another did. */
export async function migrate(db: Database, log: Logger, steps: MigrationStep[] = FORMAT_2_STEPS): Promise<void> {
  const isCurrent = async (): Promise<boolean> => (await settleFormat(db.redis, db.shards.length)).isCurrent;
  for (let polls = 0; !(await isCurrent()); polls++) {
    const lock = await takeLock(db.redis);
    if (!lock) {
      if (polls === 0) log.info('Another node is upgrading the stored data. Waiting for it');
      await sleep(WAIT_POLL_MS);
      continue;
    }
    try {
      if (!(await isCurrent())) await runSteps(db, log, lock, steps);
    } finally {
      await lock.release();
    }
  }
}
