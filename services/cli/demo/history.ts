// A made-up month before the demo, so that the overview has something to show. Each day is marked as made up.
import { DAY_MS, dayOf, HOUR_MS } from '../../../shared/domain/common/clock.ts';
import { detailsOf, type Ledger } from '../../../shared/domain/packed/ledger.ts';
import { countsWith, type DayEntry, fieldOf, type Slice } from '../../../shared/domain/stats/day.ts';
import { USUAL_DAYS } from '../../../shared/domain/stats/report.ts';
import { clearActivity, readDays, writeClosedDay } from '../../../shared/store/stats/days.ts';
import { sampleDay } from '../../../shared/store/stats/sample.ts';
import type { Store } from '../../../shared/store/store.ts';

/** The topic, what happened, and the share of readers who open such a push. */
const STORIES: [string, string, number][] = [
  ['breaking', 'storm closes the bridge', 0.085],
  ['sport', 'late goal wins the derby', 0.08],
  ['politics', 'council puts off the budget vote', 0.025],
  ['business', 'house prices level off', 0.02],
  ['culture', 'ten things to do this weekend', 0.018],
  ['breaking', 'rail strike called off', 0.075],
  ['weather', 'snow likely by morning', 0.065],
  ['sport', 'captain signs for two more years', 0.05],
  ['politics', 'mayor will not stand again', 0.07],
  ['business', 'chamber of trade elects a chair', 0.016],
  ['breaking', 'power is back after six hours', 0.055],
  ['culture', 'festival names its headliners', 0.04],
  ['weather', 'a mild week ahead', 0.022],
];
/** Their number shares no factor with the stories', so that titles seldom repeat. */
const TOWNS = ['Aldmoor', 'Brindle Bay', 'Corvane', 'Dunmarsh', 'Eastwick', 'Fallowby', 'Glenmere', 'Harrowick'];
/** Of the audience, on an average day. */
const DAILY_SHARES = { subscribed: 0.005, optedOut: 0.0008, retired: 0.0016 };

const around = (amount: number): number => Math.round(amount * (0.75 + Math.random() / 2));

function broadcastsOn(day: number, audience: Ledger): DayEntry[] {
  const platforms = detailsOf(audience, 'active:platform');
  const everyone = platforms.reduce((sum, [, count]) => sum + count, 0);
  return Array.from({ length: 2 + (day % 3) }, (_unused, position) => {
    const serial = day * 5 + position;
    const [topic, event, rate] = STORIES[serial % STORIES.length] as (typeof STORIES)[number];
    const share = (audience[fieldOf('active', `topic:${topic}`)] ?? 0) / (everyone || 1);
    const part = (of: (followers: number) => number): Ledger =>
      Object.fromEntries(platforms.map(([platform, count]) => [platform, of(count * share)]));
    return {
      id: `made-up-${day}-${position}`,
      at: day * DAY_MS + (8 + 3 * position) * HOUR_MS,
      title: `${TOWNS[serial % TOWNS.length]}: ${event}`,
      topics: [topic],
      isSilent: false,
      isRunning: false,
      sent: part(Math.round),
      opened: part((followers) => around(followers * rate)),
    };
  });
}

/** Works back from the audience as it is now, so that the month leads up to it. */
export async function makeUpHistory(store: Store, app: string): Promise<void> {
  const today = dayOf(store.clock.now());
  // The audience was loaded a moment ago, but is meant to have gathered over years.
  await clearActivity(store, app, today);
  await sampleDay(store, app, {});
  const audience = { ...(await readDays(store, app, [today]))[0]?.counts };
  for (let day = today - 1; day >= today - USUAL_DAYS; day--) {
    const [readers, broadcasts] = [{ ...audience }, broadcastsOn(day, audience)];
    for (const [slice, active] of detailsOf(audience, 'active') as [Slice, number][]) {
      let before = active;
      for (const move of ['subscribed', 'optedOut', 'retired'] as const) {
        const amount = around(active * DAILY_SHARES[move]);
        readers[fieldOf(move, slice)] = amount;
        before += move === 'subscribed' ? -amount : amount;
      }
      audience[fieldOf('active', slice)] = before;
    }
    const counts = countsWith(readers, broadcasts);
    await writeClosedDay(store, app, { day, counts, broadcasts, wasCounted: true, madeUp: true });
  }
}
