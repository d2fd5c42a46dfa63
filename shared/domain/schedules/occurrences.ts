import { filterOf } from '../audiences/audience.ts';
import { type Selection, testGroup } from '../audiences/selection.ts';
import type { Sendable } from '../broadcasts/decision.ts';
import { iso } from '../common/clock.ts';
import { isSame } from '../common/values.ts';
import { DEFAULT_TIMING, deliveryOf } from '../time/delivery.ts';
import { type Delivery, LOCAL_TIME_GRACE_MS } from '../time/timing.ts';
import { hasTime, LOCAL, turnAt } from './rhythm.ts';
import type { Occurrence, Recurring, Schedule } from './schedule.ts';

type Moment = Pick<Occurrence, 'time' | 'timezone'>;

/** An instant, or a wall-clock time for `local`. */
export function shownTime({ time, timezone }: Moment): string {
  return timezone === LOCAL ? time : iso(turnAt(timezone, time).firstAt);
}

/** As if it were fired on time, so that its TTL runs from then however late it is made. */
export function deliveryAt(broadcast: Partial<Recurring>, occurrence: Moment & Pick<Occurrence, 'since'>): Delivery {
  const { time, timezone, since } = occurrence;
  const when = timezone === LOCAL ? { localTime: time } : { sendAt: shownTime(occurrence) };
  const delivery = deliveryOf({ ...broadcast, ...when }, turnAt(timezone, time).firstAt);
  // A single push still goes where its time has just passed. A schedule counts from the moment that it was set.
  return { ...delivery, chosenAt: timezone === LOCAL ? since + LOCAL_TIME_GRACE_MS : undefined };
}

export function sourceAt(
  { broadcast, name }: Schedule,
  occurrence: Occurrence,
  seed: string,
  earlier: NonNullable<Selection['occurrence']>,
): Sendable & { label: string } {
  const { audience, testPercent, message, label = name } = broadcast;
  return {
    audience: {
      filter: filterOf(audience),
      seed,
      ...testGroup(testPercent),
      occurrence: earlier,
    },
    delivery: deliveryAt(broadcast, occurrence),
    message,
    label,
  };
}

export function isStillWanted(schedule: Schedule | undefined, { time, timezone }: Moment): schedule is Schedule {
  return schedule?.paused === false && schedule.timezone === timezone && hasTime(schedule.cron, time);
}

/** Whether they differ in their words at most, which a broadcast can change even after its start. */
export function hasSamePlans(first: Recurring, second: Recurring): boolean {
  const plansOf = ({ message, label, ...plans }: Recurring): object => ({
    ...DEFAULT_TIMING,
    ...plans,
    groups: message.variants?.flatMap(({ when }) => when ?? []) ?? [],
  });
  return isSame(plansOf(first), plansOf(second));
}
