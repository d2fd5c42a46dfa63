// What a reply says of a schedule.
import { DateTime } from 'luxon';
import type { App } from '../../../shared/config/config.ts';
import { stateOf } from '../../../shared/domain/broadcasts/lifecycle.ts';
import { iso } from '../../../shared/domain/common/clock.ts';
import { zoneOf } from '../../../shared/domain/common/zone.ts';
import { deliveryAt, shownTime } from '../../../shared/domain/schedules/occurrences.ts';
import { comingTurns, LOCAL, type Rhythm } from '../../../shared/domain/schedules/rhythm.ts';
import type { Schedule, ScheduleStatus, ScheduleTimes } from '../../../shared/domain/schedules/schedule.ts';
import { timingOf } from '../../../shared/domain/time/timing.ts';
import { OCCURRENCES_KEPT } from '../../../shared/firing/occurrences.ts';
import { readControls } from '../../../shared/store/broadcasts/broadcasts.ts';
import type { Context } from '../context.ts';

const TIMES_SHOWN = 5;

export function timesOf(
  app: App,
  rhythm: Rhythm,
  ttlSeconds: number | undefined,
  zones: string[],
  now: number,
): ScheduleTimes {
  const { timezone } = rhythm;
  const coming = comingTurns(rhythm, zones, now, TIMES_SHOWN).map(({ time }) => ({ time, timezone, since: 0 }));
  const shown = (at: number): string =>
    timezone === LOCAL
      ? DateTime.fromMillis(at, { zone: zoneOf(app.timezone) }).toFormat("yyyy-MM-dd'T'HH:mm")
      : iso(at);
  const quiet = coming.flatMap((occurrence) => {
    const { quiet, wakeAt, action } = timingOf(deliveryAt({ ttlSeconds }, occurrence), app, '', 0);
    return quiet ? { at: shownTime(occurrence), until: shown(wakeAt), isTooLate: action === 'expire' } : [];
  });
  return { next: coming.map(shownTime), quiet };
}

export async function readScheduleStatus(
  { store }: Context,
  app: App,
  schedule: Schedule,
  zones: string[],
): Promise<ScheduleStatus> {
  const { name, cron, timezone, broadcast, paused, revision, updatedAt, updatedBy } = schedule;
  const latest = schedule.occurrences.slice(-OCCURRENCES_KEPT).reverse();
  const { stamps } = await readControls(
    store,
    latest.map(({ ids }) => ({ app: app.name, id: ids.at(-1) ?? '' })),
  );
  const occurrences = latest.map((occurrence, position) => {
    const stamp = stamps[position];
    const { problem } = occurrence;
    const made = stamp && { id: occurrence.ids.at(-1), state: stateOf(JSON.parse(stamp)) };
    return { at: shownTime(occurrence), problem, ...made };
  });
  return {
    ...{ name, cron, timezone, broadcast, paused, revision, updatedAt: iso(updatedAt), updatedBy },
    ...(paused ? { next: [], quiet: [] } : timesOf(app, schedule, broadcast.ttlSeconds, zones, store.clock.now())),
    problem: occurrences[0]?.problem,
    occurrences,
  };
}
