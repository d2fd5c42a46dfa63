// Brings an older format up to date. Progress is kept in Redis, so any node can go on from where another was cut off.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Logger, pino } from 'pino';
import { SalvoError } from '../../domain/common/errors.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { beginLongChange } from '../masters/long-wait.ts';
import { whileStarting } from '../redis/connect.ts';
import { isOutage } from '../redis/faults.ts';
import { scanKeys } from '../redis/scan.ts';
import { Transaction } from '../redis/transaction.ts';
import { FORMAT_VERSION, settleFormat } from './format.ts';
import { type Lock, takeLock } from './lock.ts';
import { drainOldWorkers, waitForOldNodes } from './old-nodes.ts';
import type { Migration, MigrationStep } from './step.ts';
import { STEPS, type Steps } from './steps.ts';

const WAIT_POLL_MS = 200;
const PROGRESS_LOG_MS = 5000;

const UNCONFIRMED = new SalvoError(
  'unavailable',
  'A Redis server failed, restarted or fell behind during the upgrade. Start Salvo again, and it goes on from what is safe.',
);

export function explainCutUpgrade(error: unknown): never {
  throw isOutage(error) ? UNCONFIRMED : error;
}

type Upgrading = Database & Pick<Migration, 'confirm'>;

interface Start {
  /** The format that the data had. */
  from: number;
  startedAt: number;
}

/** Progress is noted only once it is safe, since the note may outlast a failover that loses the work. */
async function note({ confirm }: Upgrading, lock: Lock, field: string, value: string): Promise<void> {
  await confirm();
  await lock.commit(new Transaction().add('HSET', keys.migration, field, value));
}

function walkerFor({ name }: MigrationStep, db: Upgrading, log: Logger, lock: Lock): Migration['walk'] {
  const { redis } = db;
  let walks = 0;
  let visited = 0;
  let loggedAt = performance.now();
  return async (pattern, visit) => {
    // A step may walk one pattern twice, so each walk is told by its turn as well.
    const walk = `${name} ${++walks} ${pattern}`;
    for await (const batch of scanKeys(redis, pattern, (server) => redis.hget(keys.migration, `${walk} ${server}`))) {
      await visit(batch.keys);
      await note(db, lock, `${walk} ${batch.server}`, batch.cursor);
      visited += batch.keys.length;
      if (performance.now() - loggedAt < PROGRESS_LOG_MS) continue;
      loggedAt = performance.now();
      log.info(`Upgrade step "${name}" has been through ${visited} keys`);
    }
  };
}

/** Runs the steps that follow format `from`, but for those that are noted as done. */
async function runSteps(
  db: Upgrading,
  log: Logger,
  lock: Lock,
  steps: Steps,
  { from, startedAt }: Start,
): Promise<void> {
  const due = Object.entries(steps).flatMap(([format, ofFormat]) => (Number(format) > from ? ofFormat : []));
  for (const [position, step] of due.entries()) {
    if (await db.redis.hexists(keys.migration, step.name)) continue;
    log.info(`Upgrade step ${position + 1} of ${due.length}: ${step.name}`);
    await step.run({ ...db, log, startedAt, walk: walkerFor(step, db, log, lock) });
    await note(db, lock, step.name, 'done');
  }
}

/** Converts what a restore has loaded from a backup in format `from`. A restore is confirmed whole, at its end. */
export async function convertRestored(db: Database, lock: Lock, from: number): Promise<void> {
  await runSteps({ ...db, confirm: async () => {} }, pino({ enabled: false }), lock, STEPS, {
    from,
    startedAt: db.clock.now(),
  });
  await lock.commit(new Transaction().add('DEL', keys.migration));
}

/** Raises the version, after which an older Salvo refuses this Redis. After a cut, gives the first attempt's start. */
async function begin({ redis, clock }: Database, lock: Lock): Promise<Start> {
  const { version, migratingSince, migratingFrom } = await redis.hgetall(keys.format);
  // 0.2.0 noted no `migratingFrom`, since it could only come from format 1.
  const from = Number(migratingFrom ?? (migratingSince ? 1 : version));
  const startedAt = Number(migratingSince ?? clock.now());
  await lock.commit(
    new Transaction().add(
      'HSET',
      keys.format,
      'version',
      FORMAT_VERSION,
      'migratingFrom',
      from,
      'migratingSince',
      startedAt,
    ),
  );
  return { from, startedAt };
}

async function upgrade(db: Database, log: Logger, lock: Lock, steps: Steps): Promise<void> {
  log.info(`Upgrading the stored data to format ${FORMAT_VERSION}`);
  const isConfirmed = await beginLongChange(db);
  async function confirm(): Promise<void> {
    if (!(await isConfirmed())) throw UNCONFIRMED;
  }
  if (!(await db.redis.hexists(keys.format, 'migratingSince'))) await drainOldWorkers(db, log, lock);
  const start = await begin(db, lock);
  // Were the raised version lost, old nodes would go on with converted data.
  await confirm();
  await waitForOldNodes(db, log, lock);
  await runSteps({ ...db, confirm }, log, lock, steps, start);
  // The old workers' reports have an old shape.
  const end = new Transaction().add('DEL', keys.nodes).add('DEL', keys.heartbeats).add('DEL', keys.migration);
  await lock.commit(end.add('HDEL', keys.format, 'migratingSince', 'migratingFrom'));
  await confirm();
  log.info(`The stored data is now in format ${FORMAT_VERSION}`);
}

/** Returns once the format is current, whether this node migrated it or another did. */
export async function migrate(db: Database, log: Logger, steps: Steps = STEPS): Promise<void> {
  const isCurrent = (): Promise<boolean> =>
    whileStarting(async () => (await settleFormat(db.redis, db.shards.length)).isCurrent);
  for (let polls = 0; !(await isCurrent()); polls++) {
    const lock = await whileStarting(() => takeLock(db.redis));
    if (!lock) {
      if (polls === 0) log.info('Another node is upgrading the stored data. Waiting for it');
      await sleep(WAIT_POLL_MS);
      continue;
    }
    try {
      if (!(await isCurrent())) await upgrade(db, log, lock, steps);
    } finally {
      await lock.release();
    }
  }
}
