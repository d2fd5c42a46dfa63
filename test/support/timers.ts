import { keys } from '../../shared/store/keys.ts';
import { TIMER_LEASE_MS } from '../../shared/store/nodes/timers.ts';
import { numberPairs } from '../../shared/store/redis/transaction.ts';

/** No timer of this kind is due, and none is under a lease, whose end has a fraction. */
export async function areTimersIdle({ redis, clock }, kind: string, aheadMs = 0): Promise<boolean> {
  const until = clock.now() + aheadMs;
  const near = await redis.zrangebyscore(keys.timers(kind), '-inf', until + 2 * TIMER_LEASE_MS, 'WITHSCORES');
  return numberPairs(near).every(([, dueAt]) => dueAt > until && Number.isInteger(dueAt));
}
