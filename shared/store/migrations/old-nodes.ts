// Nodes of an older Salvo read the format every 5 seconds, and close their connections when it is too new.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { CHANGED } from '../nodes/doorbell.ts';
import { CONNECTION_NAME, type Connection, mastersOf } from '../redis/connect.ts';
import { scanKeys } from '../redis/scan.ts';
import { Transaction } from '../redis/transaction.ts';
import { readAgenda } from '../tubes/agenda.ts';
import { WEBHOOKS } from '../tubes/jobs.ts';
import type { Lock } from './lock.ts';

/** Two of their checks, in case one times out. */
const NOTICE_MS = 11_000;
/** The most that their workers get to record the pushes in flight. It outlasts the leases of one that has died. */
const DRAIN_MS = 15_000;
/** By then each has heard of the pause, if only by its poll. */
const QUIET_MS = 1000;
const POLL_MS = 100;
/** What 0.2.0 calls its connections. */
const OLD_CONNECTION_NAME = 'salvo';
/** In the migration's hash: the apps that it has paused, and must resume. */
const PAUSED = 'paused apps';

/** True also if Redis will not list its clients, or shows no names. */
async function mayHaveOldNodes(redis: Connection): Promise<boolean> {
  const lists = await Promise.all(mastersOf(redis).map((master) => master.client('LIST', 'TYPE', 'NORMAL'))).catch(
    () => [],
  );
  const clients = lists.join('');
  return !clients.includes(` name=${CONNECTION_NAME} `) || clients.includes(` name=${OLD_CONNECTION_NAME} `);
}

/** Even one with nothing to send may be given something through an old node. */
async function appsWithSubscribers(redis: Connection): Promise<Set<string>> {
  const apps = new Set<string>();
  for await (const batch of scanKeys(redis, 'salvo:*:last-id')) {
    for (const key of batch.keys) apps.add(key.split(':')[2] as string);
  }
  return apps;
}

/** Webhooks go on during a pause, and their calls may come twice anyway. */
async function holdsPushes(db: Database): Promise<boolean> {
  const agendas = await Promise.all(db.shards.map((shard) => readAgenda(db, shard, '+inf')));
  const lanes = agendas.flat().flatMap(({ lane }) => (lane.tube === WEBHOOKS ? [] : lane));
  return (await Promise.all(lanes.map((lane) => db.redis.exists(keys.leases(lane, 'send'))))).some(Boolean);
}

async function pausedByMigration(redis: Connection): Promise<string[]> {
  return JSON.parse((await redis.hget(keys.migration, PAUSED)) ?? '[]');
}

/** An old worker that lets go of Redis forgets the pushes in flight, which would be sent twice. So it is paused first. */
export async function drainOldWorkers(db: Database, log: Logger, lock: Lock): Promise<void> {
  const { redis } = db;
  if (!(await redis.exists(keys.heartbeats)) || !(await mayHaveOldNodes(redis))) return;
  const apps = await appsWithSubscribers(redis);
  for (const app of await redis.smembers(keys.pausedApps)) apps.delete(app);
  log.info('Pausing the workers of the older Salvo until the upgrade is done');
  const pause = new Transaction();
  pause.add('HSET', keys.migration, PAUSED, JSON.stringify([...(await pausedByMigration(redis)), ...apps]));
  for (const app of apps) pause.add('SADD', keys.pausedApps, app);
  await lock.commit(pause.publish(CHANGED));
  const deadline = performance.now() + DRAIN_MS;
  for (let quietAt = performance.now() + QUIET_MS; performance.now() < Math.min(quietAt, deadline); ) {
    await sleep(POLL_MS);
    if (await holdsPushes(db)) quietAt = performance.now() + QUIET_MS;
  }
}

async function untilGone(redis: Connection, log: Logger): Promise<void> {
  if (!(await mayHaveOldNodes(redis))) return;
  log.info('Waiting for nodes of the older Salvo to let go of Redis');
  let deadline = performance.now() + NOTICE_MS;
  let lastBeat = '';
  while (performance.now() < deadline && (await mayHaveOldNodes(redis))) {
    // A worker that still beats has not noticed yet, however long that takes.
    const beat = String(await redis.zrevrange(keys.heartbeats, 0, 0, 'WITHSCORES'));
    if (beat !== lastBeat) [deadline, lastBeat] = [performance.now() + NOTICE_MS, beat];
    await sleep(POLL_MS);
  }
}

/** Returns once the old nodes have seen the raised version and let go, and resumes the apps that were paused for them. */
export async function waitForOldNodes({ redis }: Database, log: Logger, lock: Lock): Promise<void> {
  await untilGone(redis, log);
  const resume = new Transaction().add('HDEL', keys.migration, PAUSED);
  for (const app of await pausedByMigration(redis)) resume.add('SREM', keys.pausedApps, app);
  await lock.commit(resume);
}
