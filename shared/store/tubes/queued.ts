import type { Database } from '../database.ts';
import { keys, type Lane } from '../keys.ts';
import { script } from '../redis/script.ts';
import { itemsOf, type Job } from './jobs.ts';

/** As many as one take puts back from lapsed leases. */
const PEEK_JOBS = 20;

const peek = script<object, [isWhole: number, waiting: string[], lapsed: string[]]>('peek', 'read');

/** What a look of bounded size tells of a subscriber's push. In a large lane, any push may be queued. */
export async function peekAtPush(
  db: Database,
  lane: Lane,
  id: number,
): Promise<{ mayBeQueued: boolean; mayHaveLeft: boolean }> {
  const laneKeys = [keys.jobs(lane), keys.leases(lane, 'send'), keys.due(lane, 'send')];
  const [isWhole, waiting, lapsed] = await peek(db.redis, laneKeys, { now: db.clock.now(), limit: PEEK_JOBS });
  const holding = (texts: string[]): Job[] =>
    texts.map((text): Job => JSON.parse(text)).filter((job) => job.size > 0 && itemsOf<number>(job).includes(id));
  const jobs = holding(waiting);
  return {
    mayBeQueued: !isWhole || jobs.some(({ account }) => account.startsWith('pending')),
    mayHaveLeft: holding(lapsed).length > 0 || jobs.some(({ faults }) => faults > 0),
  };
}
