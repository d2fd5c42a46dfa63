import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../shared/domain/common/clock.ts';
import { keys } from '../../shared/store/keys.ts';
import { phones, useStack } from '../support/stack.ts';

/** More than two reads of the timers. */
const BROADCASTS = 60;
const AT_ONCE = 20;

/** These stay for two years, as results/stats.test.ts checks. */
const DAILY_TOTALS = /:(day|activity):/;

test('finished broadcasts leave only summaries and marks, and those go in their time', async () => {
  const stack = await useStack();
  const { redis } = stack.store;
  const { historyDays, traceDays } = stack.config();
  await stack.register(phones(8));
  const known = new Set([...(await redis.keys('*')), keys.nodes, keys.heartbeats, keys.audit, keys.provenScopes]);
  known.add(keys.walked('news'));
  /** The new keys that are still there after `ms`. */
  async function outlasting(ms) {
    const fresh = (await redis.keys('*')).filter((key) => !known.has(key) && !DAILY_TOTALS.test(key));
    const lifetimes = await Promise.all(fresh.map((key) => redis.pttl(key)));
    return fresh.filter((_key, at) => lifetimes[at] === -1 || lifetimes[at] > ms).sort();
  }
  const ids = [];
  while (ids.length < BROADCASTS) {
    const fired = await Promise.all(Array.from({ length: AT_ONCE }, () => stack.fire()));
    for (const id of fired) expect((await stack.finished(id)).counts.sent).toBe(8);
    ids.push(...fired);
  }

  const summaries = [
    ...ids.map((id) => keys.broadcast('news', id)),
    keys.history('news'),
    keys.timers('broadcast'),
  ].sort();
  await expect.poll(() => outlasting(traceDays * DAY_MS)).toEqual(summaries);
  const lasting = await outlasting(HOUR_MS);
  expect(lasting.filter((key) => !key.includes(':marks:'))).toEqual(summaries);
  expect(lasting.length).toBeGreaterThan(summaries.length);

  stack.moveClock(historyDays * DAY_MS + 1000);
  await expect.poll(() => outlasting(traceDays * DAY_MS)).toEqual([]);
});
