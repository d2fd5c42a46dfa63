// A count that takes as long as the test likes, because no page of rows can be read meanwhile.
import { expect, onTestFinished, test } from 'vitest';
import { hasPassedCount, putInReview } from '../../shared/domain/broadcasts/approval.ts';
import { HOUR_MS, iso, SECOND_MS } from '../../shared/domain/common/clock.ts';
import { CHANGED, ring } from '../../shared/store/nodes/doorbell.ts';
import { asleep } from '../stories/desk.ts';
import { useNewsroom } from './newsroom.ts';

const crowdOf = useNewsroom();

/** With a plain command, or with the script for scattered rows. */
const readsRows = ({ name, args }) =>
  /^(hvals|hmget) \S*:profiles:|:profiles:.*"command":"HGET"/.test(`${name} ${args}`);

/** Nine phones, of which the two German ones are below the threshold. */
async function slowCrowd(fields = (_index: number) => ({})) {
  const crowd = await crowdOf(9, (index) => ({ locale: index < 2 ? 'de' : 'en', ...fields(index) }));
  const { stack, call, request, topic } = crowd;
  const { redis } = stack.store;

  /** Gives the function that lets the reads go on. */
  function stallRows() {
    const { sendCommand } = redis;
    let release = () => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    redis.sendCommand = (command, stream) => {
      if (!readsRows(command)) return sendCommand(command, stream);
      released.then(() => sendCommand(command, stream));
      return command.promise;
    };
    function goOn() {
      redis.sendCommand = sendCommand;
      release();
    }
    onTestFinished(goOn);
    return goOn;
  }

  return {
    ...crowd,
    stallRows,
    few: { topics: [topic], locales: ['de'] },
    fireAtOnce: async (more = {}) => (await call('ann', 'POST', 'broadcasts', { ...request, ...more })).body,
    async moveClock(to: string | number) {
      stack.moveClock(to);
      await ring(redis, CHANGED);
    },
  };
}

test('Fire is answered before the count, with its whole undo window, and nothing leaves until the count ends', async () => {
  const { stack, stallRows, fireAtOnce, moveClock, few, act, tryTo, rest, got } = await slowCrowd();
  const goOn = stallRows();
  const askedAt = stack.store.clock.now();
  const [large, small, undone] = await Promise.all([
    fireAtOnce({ undoSeconds: 10 }),
    fireAtOnce({ audience: few, message: { title: 'Small' } }),
    fireAtOnce({ audience: few, message: { title: 'Undone' }, undoSeconds: 10 }),
  ]);
  for (const fired of [large, small, undone]) expect(fired).toMatchObject({ state: 'scheduled', counting: true });
  expect(Date.parse(large.undoUntil) - askedAt).toBeGreaterThan(10 * SECOND_MS + 150);
  expect((await tryTo('bob', 'approve', large.id, { revision: 0 })).status).toBe(409);

  await moveClock(HOUR_MS);
  await act('ann', 'cancel', undone.id);
  await tryTo('ann', 'pause', large.id);
  expect((await tryTo('ann', 'resume', large.id)).body).toMatchObject({ state: 'scheduled', counting: true });
  goOn();
  expect(await rest(large.id)).toMatchObject([{ state: 'review', counts: { matched: 0 } }]);
  expect((await stack.finished(small.id)).review).toBeUndefined();
  expect((await stack.finished(undone.id)).result.verdict).toBe('undone');
  expect([got('One'), got('Small'), got('Undone')]).toEqual([0, 2, 0]);
});

test('the count of an audience does not pass for the one that an edit has put in its place', async () => {
  const { stallRows, fireAtOnce, few, topic, tryTo, rest, got } = await slowCrowd();
  const goOn = stallRows();
  const { id } = await fireAtOnce({ audience: few });
  await tryTo('ann', 'edit', id, { audience: { topics: [topic] } });
  goOn();
  expect(await rest(id)).toMatchObject([{ state: 'review', counts: { matched: 0 } }]);
  expect(got('One')).toBe(0);
});

test('an edit in review stays there during its count, and its author still cannot approve it', async () => {
  const { stallRows, fire, tryTo, stack, got } = await slowCrowd();
  const { id } = await fire('ann');
  const goOn = stallRows();
  const edited = await tryTo('bob', 'edit', id, { message: { title: 'Two' } });
  expect(edited.body).toMatchObject({ state: 'review', counting: true });
  expect((await tryTo('bob', 'approve', id, { revision: 1 })).status).toBe(403);
  expect((await tryTo('cat', 'approve', id, { revision: 1 })).body.counting).toBeUndefined();
  goOn();
  await stack.finished(id);
  expect(got('Two')).toBe(9);
});

test('a scheduled broadcast is counted ahead, and then starts without reading a row', async () => {
  const { stack, stallRows, fire, few, moveClock, got } = await slowCrowd();
  const startsAt = stack.store.clock.now() + HOUR_MS;
  const { id } = await fire('ann', { audience: few, sendAt: iso(startsAt) });
  let goOn = stallRows();
  await moveClock(iso(startsAt - 55 * SECOND_MS));
  await stack.until(id, ({ counting }) => counting);
  goOn();
  await stack.until(id, ({ counting }) => !counting);
  goOn = stallRows();
  await moveClock(iso(startsAt));
  await stack.until(id, ({ state }) => state === 'sending');
  goOn();
  await stack.finished(id);
  expect(got('One')).toBe(2);
});

test("an editor's correction of a server key's push holds the rest during its count", async () => {
  const { wallTime } = await crowdOf(0);
  const { stallRows, fire, tryTo, rest, moveClock, got } = await slowCrowd(() => asleep(wallTime));
  const { id } = await fire('cms');
  await rest(id);
  const goOn = stallRows();
  const correction = await tryTo('ann', 'correct', id, { message: { title: 'Two' }, to: 'everyone' });
  expect(correction.body).toMatchObject({ state: 'scheduled', counting: true });
  await moveClock(3 * HOUR_MS);
  goOn();
  expect(await rest(id)).toMatchObject([{ heldBy: correction.body.id }, { state: 'review' }]);
  expect([got('One'), got('Two')]).toEqual([0, 0]);
});

test('a count that has passed does not outlast a referral by the scan', () => {
  const now = HOUR_MS;
  const counted = { stage: 'sending', passedCountAt: now, delivery: { startsAt: now } };
  expect(hasPassedCount(counted, now)).toBe(true);
  expect(hasPassedCount(putInReview(counted, now), now)).toBe(false);
});
