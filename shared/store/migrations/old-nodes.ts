// Nodes of an older Salvo read the format every 5 seconds, and close their connections when it is too new.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { CHANGED } from '../nodes/doorbell.ts';
import { CONNECTION_NAME, type Connection, mastersOf } from '../redis/connect.ts';
import { Transaction } from '../redis/transaction.ts';
import { FORMAT_VERSION } from './format.ts';
import type { Lock } from './lock.ts';

/** Two of their checks, in case one times out. */
const NOTICE_MS = 11_000;
/** How long their workers get to hear of a pause and record the pushes that are in flight. */
const DRAIN_MS = 5000;
const POLL_MS = 100;
/** In the migration's hash: the apps that it has paused, and must resume. */
const PAUSED = 'paused apps';

/** Their connections have no name, so any nameless client may be one. So may anyone, if Redis will not tell. */
async function mayHaveOldNodes(redis: Connection): Promise<boolean> {
  const lists = await Promise.all(mastersOf(redis).map((master) => master.client('LIST', 'TYPE', 'NORMAL'))).catch(
    () => [],
  );
  const clients = lists.join('');
  return !clients.includes(` name=${CONNECTION_NAME} `) || clients.includes(' name= ');
}

/** The lanes with work, as format 1 lists them. */
async function busyLanes({ redis, shards }: Database): Promise<{ app: string; leases: string }[]> {
  const agendas = await Promise.all(shards.map((shard) => redis.zrange(`salvo:{${shard}}:agenda`, 0, '-1')));
  return agendas.flat().map((entry) => {
    const [stage, shard, app = '', tube, name] = entry.split(' ');
    return { app, leases: `salvo:{${shard}}:${app}:${tube}:lane:${name}:${stage}-leases` };
  });
}

async function pausedByMigration(redis: Connection): Promise<string[]> {
  return JSON.parse((await redis.hget(keys.migration, PAUSED)) ?? '[]');
}

/** An old worker that lets go of Redis forgets the pushes in flight, which would be sent twice. So it is paused first. */
async function drainOldWorkers(db: Database, log: Logger, lock: Lock): Promise<void> {
  const { redis } = db;
  if (!(await redis.exists(keys.heartbeats)) || !(await mayHaveOldNodes(redis))) return;
  const apps = new Set((await busyLanes(db)).map(({ app }) => app));
  for (const entry of await redis.zrange(keys.coordinators, 0, '-1')) apps.add(entry.split(' ')[0] as string);
  for (const app of await redis.smembers(keys.pausedApps)) apps.delete(app);
  log.info('Pausing the workers of the older Salvo until the upgrade is done');
  const pause = new Transaction();
  pause.add('HSET', keys.migration, PAUSED, JSON.stringify([...(await pausedByMigration(redis)), ...apps]));
  for (const app of apps) pause.add('SADD', keys.pausedApps, app);
  await lock.commit(pause.publish(CHANGED));
  for (const deadline = performance.now() + DRAIN_MS; performance.now() < deadline; ) {
    await sleep(POLL_MS);
    const held = await Promise.all((await busyLanes(db)).map(({ leases }) => redis.exists(leases)));
    if (!held.includes(1)) return;
  }
}

async function waitForOldNodes(redis: Connection, log: Logger): Promise<void> {
  if (!(await mayHaveOldNodes(redis))) return;
  log.info('Waiting for nodes of the older Salvo to let go of Redis');
  let [deadline, lastBeat] = [performance.now() + NOTICE_MS, ''];
  while (performance.now() < deadline && (await mayHaveOldNodes(redis))) {
    // A worker that still beats has not noticed yet, however long that takes.
    const beat = String(await redis.zrevrange(keys.heartbeats, 0, 0, 'WITHSCORES'));
    if (beat !== lastBeat) [deadline, lastBeat] = [performance.now() + NOTICE_MS, beat];
    await sleep(POLL_MS);
  }
}

/** Raises the version, after which an older Salvo refuses this Redis, and returns once its nodes have let go. */
export async function shutOutOldNodes(db: Database, log: Logger, lock: Lock): Promise<void> {
  const { redis } = db;
  if (!(await redis.hexists(keys.format, 'migratingSince'))) await drainOldWorkers(db, log, lock);
  await lock.commit(
    new Transaction()
      .add('HSET', keys.format, 'version', FORMAT_VERSION)
      .add('HSETNX', keys.format, 'migratingSince', db.clock.now()),
  );
  await waitForOldNodes(redis, log);
  const resume = new Transaction().add('HDEL', keys.migration, PAUSED);
  for (const app of await pausedByMigration(redis)) resume.add('SREM', keys.pausedApps, app);
  await lock.commit(resume);
}
