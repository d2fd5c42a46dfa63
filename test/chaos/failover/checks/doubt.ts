import type { Failover } from '../redis/failover.ts';

/** How far a worker may be behind: it records a push within 100 ms and hears of a cancel within 500, on an idle machine. */
export const LAG_MS = 3000;

/** Whether what was written at some moment from `from` to `to` may have been lost. */
export function mayBeLost(failovers: Failover[], from: number, to = from) {
  return failovers.some(({ startedAt, endedAt }) => to >= startedAt - LAG_MS && from <= endedAt + LAG_MS);
}
