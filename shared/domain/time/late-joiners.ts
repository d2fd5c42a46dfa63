// A local-time broadcast starts when its time comes in the first zone. One for 07:00 is scanned at noon the day before in
// New York, so a reader who subscribes there at midnight is a late joiner. At 07:00 in New York, it is scanned again for them.

import type { Facts } from '../audiences/facts.ts';
import { isAmong, type Selection } from '../audiences/selection.ts';
import { MINUTE_MS } from '../common/clock.ts';
import { memo } from '../common/memo.ts';
import { unpackClock } from '../packed/clock-column.ts';
import type { Profile } from '../packed/rows.ts';
import { type Delivery, instantOf } from './timing.ts';

/** Zones differ by whole quarters of an hour, and the first reader of a new zone may join at any time. */
const ZONE_STEP_MS = 15 * MINUTE_MS;

type Planned = { audience: Selection; delivery: Delivery };

/** Whether late joiners get it. A correction for those who received a push has none, unless it stops that push and so inherits them. */
export function mayGrow({ audience, delivery }: Planned): boolean {
  return delivery.localTime !== undefined && (!audience.only || audience.joiners !== undefined);
}

/** When to look again after `since`, while the time is still to come in one of the `zones` that have readers. */
export function nextRescan(delivery: Delivery, zones: string[], since: number): number | undefined {
  const coming = zones.map((zone) => instantOf(delivery, zone)).filter((instant) => instant > since);
  if (coming.length === 0) return undefined;
  const first = instantOf(delivery);
  return Math.min(...coming, first + (Math.floor((since - first) / ZONE_STEP_MS) + 1) * ZONE_STEP_MS);
}

export function comesBetween(delivery: Delivery, zone: string, since: number, until: number): boolean {
  const instant = instantOf(delivery, zone);
  return instant > since && instant <= until;
}

/** `comesBetween` for a subscriber's packed clock. */
export function clockTest(
  delivery: Delivery,
  appZone: string,
  since: number,
  until: number,
): (clock: string) => boolean {
  return memo((clock) => comesBetween(delivery, unpackClock(clock).timezone ?? appZone, since, until));
}

/** Whether the push that a correction has stopped would still have found this subscriber. */
export function joinerTest(
  { audience: { joiners }, delivery }: Planned,
  appZone: string,
): (profile: Profile, facts: Facts) => boolean {
  if (!joiners) return () => false;
  const isToCome = clockTest(delivery, appZone, joiners.since, Infinity);
  return ({ id, clock }, facts) => isToCome(clock) && !isAmong(joiners, id, facts);
}
