// What follows from a broadcast's status.
import type { Counts, Status } from '../../../shared/client/index.ts';
import type { Tone } from '../ui/Notice.tsx';

const RECENT_MS = 5000;

export function partsOf({
  sent,
  invalid,
  failed,
  deferred,
  skipped,
  expired,
  cancelled,
}: Counts): Partial<Record<Tone, number>> {
  return { good: sent, bad: invalid + failed, neutral: skipped + expired + cancelled, warn: deferred };
}

/** Pushes a second, over the last few seconds. */
export function recentRate({ timeline, now }: Status): number {
  const nowMs = Date.parse(now);
  const recent = timeline.filter(({ at, seconds }) => Date.parse(at) + seconds * 1000 > nowMs - RECENT_MS);
  const seconds = Math.max(0.5, (nowMs - Date.parse(recent[0]?.at ?? now)) / 1000);
  return recent.reduce((sum, { count }) => sum + count, 0) / seconds;
}

/** For the pushes that are due now. Undefined while nothing moves. */
export function secondsLeft(status: Status): number | undefined {
  const { counts, estimated } = status;
  const rate = recentRate(status);
  return rate > 0 ? (counts.pending + Math.max(0, estimated - counts.matched)) / rate : undefined;
}
