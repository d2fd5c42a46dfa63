// Looks at the record of a timer that is due, under a lease that lasts for as long as that takes.
import {
  type DueTimer,
  leaseTimer,
  releaseTimer,
  renewTimer,
  TIMER_LEASE_MS,
  type Timer,
} from '../../shared/store/nodes/timers.ts';
import type { WorkerNode } from './node/node.ts';

const RENEW_MS = TIMER_LEASE_MS / 4;

/**
 * Does what is due for one record, and gives the time of the next look, or `Infinity` for none. It must be safe to
 * repeat, also on two nodes at once. It calls `endTurn` before a long wait, so that other work need not wait too.
 */
export type Look = (timer: Timer, endTurn: () => void) => Promise<number>;

/** Gives the timer as it is set afterwards, unless that is another's doing. After a failure the lease lapses. */
export async function runTimer(
  node: WorkerNode,
  timer: DueTimer,
  look: Look,
  endTurn: () => void = () => {},
): Promise<DueTimer | undefined> {
  const { store } = node;
  let lease = leaseTimer(store, timer);
  if (!(await lease)) return undefined;
  const renewals = setInterval(() => {
    lease = lease.then((until) => until && renewTimer(store, timer, until).catch(() => until));
  }, RENEW_MS).unref();
  const dueAt = Math.ceil(await look(timer, endTurn).finally(() => clearInterval(renewals)));
  const leasedUntil = await lease;
  return leasedUntil && (await releaseTimer(store, timer, leasedUntil, dueAt)) ? { ...timer, dueAt } : undefined;
}
