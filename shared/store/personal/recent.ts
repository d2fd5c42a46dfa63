// A request's record and its jobs lie on different slots, so a failover can lose the jobs alone. Recent requests are
// therefore listed, and queued again after one. Their receipts make that do nothing where the jobs were kept.
import { HOUR_MS, SECOND_MS } from '../../domain/common/clock.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { readDoubtMs } from '../masters/record.ts';
import { Transaction } from '../redis/transaction.ts';
import { enqueue, type PushRequest, readRequest } from './pushes.ts';

const KEEP_MS = HOUR_MS;
/** A request's jobs are put within this of its listing. */
export const PUT_MS = 10 * SECOND_MS;
/** Each has up to 1,000 requests. */
const ENTRIES_AT_ONCE = 20;

const entryOf = (app: string, requests: PushRequest[]): string => [app, ...requests.map(({ id }) => id)].join(' ');

export function stageRecent(step: Transaction, app: string, requests: PushRequest[], now: number): Transaction {
  return step.add('ZADD', keys.recentPushes, now, entryOf(app, requests)).add('PEXPIRE', keys.recentPushes, KEEP_MS);
}

/** Queues requests that have just been listed. If that fails, their sender is told, and only its repeat may send them. */
export async function enqueueRecent(db: Database, app: string, requests: PushRequest[]): Promise<void> {
  try {
    await enqueue(db, app, requests);
  } catch (error) {
    db.redis.zrem(keys.recentPushes, entryOf(app, requests)).catch(() => {});
    throw error;
  }
}

async function requeueSince(db: Database, from: number): Promise<void> {
  const entries = await db.redis.zrangebyscore(keys.recentPushes, from, '+inf');
  for (let at = 0; at < entries.length; at += ENTRIES_AT_ONCE) {
    const requeue = async (entry: string): Promise<void> => {
      const [app = '', ...ids] = entry.split(' ');
      const requests = await Promise.all(ids.map((id) => readRequest(db, app, id)));
      await enqueue(
        db,
        app,
        requests.filter((request) => request !== undefined),
      );
    };
    await Promise.all(entries.slice(at, at + ENTRIES_AT_ONCE).map(requeue));
  }
}

/** Call it often. It queues again the requests of any time that has come into doubt since the last call. */
export async function requeueLostPushes(db: Database): Promise<void> {
  if (!(await db.redis.exists(keys.recentPushes))) return;
  const now = db.clock.now();
  const [doubtMs, last] = await Promise.all([readDoubtMs(db), db.redis.hgetall(keys.recentPushesCheck)]);
  const newDoubtMs = Math.abs(doubtMs - Number(last.doubtMs ?? 0));
  if (newDoubtMs > 0) await requeueSince(db, Number(last.at ?? 0) - newDoubtMs - PUT_MS);
  await new Transaction()
    .add('HSET', keys.recentPushesCheck, 'doubtMs', doubtMs, 'at', now)
    .add('PEXPIRE', keys.recentPushesCheck, KEEP_MS)
    .add('ZREMRANGEBYSCORE', keys.recentPushes, '-inf', now - KEEP_MS)
    .commit(db.redis, 'running-work');
}
