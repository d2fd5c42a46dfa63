import { expect, test } from 'vitest';
import { fireIntoBurial } from '../support/burial.ts';
import { phones, tokenFor, useStack } from '../support/stack.ts';

const hasSent = ({ counts }) => counts.sent > 0;
const titleOf = ({ body }) => body.aps?.alert.title ?? body.message.notification.title;

/** Waits until no worker holds a batch or a chain's step. */
async function untilNothingIsHeld(stack) {
  await expect.poll(() => stack.store.redis.keys('*-leases')).toEqual([]);
}

test('a cancel inside the undo window sends nothing, though the senders have warmed up', async () => {
  const stack = await useStack();
  await stack.register(phones(10));
  const id = await stack.fire({ undoSeconds: 15 });
  await expect.poll(() => stack.simulator.accessTokensIssued().fcm).toBe(1);
  expect((await stack.call('POST', `broadcasts/${id}/cancel`)).body.state).toBe('cancelled');

  stack.moveClock(20_000);
  await stack.finished(await stack.fire({ audience: { platforms: ['web'] } }));
  expect(await stack.finished(id)).toMatchObject({ state: 'cancelled', counts: { matched: 0 } });
  expect(stack.simulator.stats().unique).toBe(0);
});

test('a cancel mid-send counts off the rest, deferred pushes included', async () => {
  const stack = await useStack({ workers: 2, at: '2027-01-10T23:00Z' });
  await stack.register(phones(5000, (index) => (index % 5 ? {} : { quietHours: { from: '22:00', to: '07:00' } })));
  const id = await stack.fire({ ratePerSecond: 50 });
  await stack.until(id, hasSent);
  await stack.call('POST', `broadcasts/${id}/cancel`);

  const { state, counts } = await stack.finished(id);
  const sent = stack.simulator.stats().unique;
  expect({ state, counts }).toMatchObject({
    state: 'cancelled',
    counts: { matched: 5000, sent, cancelled: 5000 - sent },
  });
  expect((await stack.call('PATCH', `broadcasts/${id}`, { message: { title: 'Late' } })).status).toBe(409);
});

test.each([
  ['one broadcast', (id) => `broadcasts/${id}/`],
  ['a whole app', () => ''],
])('%s pauses, takes an edit, and resumes', async (_what, pathFor) => {
  const stack = await useStack({ workers: 2 });
  await stack.register(phones(600));
  const id = await stack.fire({ ratePerSecond: 150, message: { title: 'Wrong' } });
  await stack.until(id, hasSent);
  await stack.call('POST', `${pathFor(id)}pause`);
  await untilNothingIsHeld(stack);
  const { state, counts } = await stack.status(id);
  expect([state, counts.sent]).toEqual(['paused', stack.simulator.stats().unique]);

  await stack.call('PATCH', `broadcasts/${id}`, { message: { title: 'Right' } });
  await stack.call('POST', `${pathFor(id)}resume`);
  await stack.finished(id);
  const titles = stack.simulator.arrivals().map(titleOf);
  expect(titles).toEqual([...Array(counts.sent).fill('Wrong'), ...Array(600 - counts.sent).fill('Right')]);
  expect(stack.simulator.stats().duplicates).toBe(0);
});

test('`replaces` cancels what is left and takes over the collapse id', async () => {
  const stack = await useStack();
  await stack.register(phones(200));
  const first = await stack.fire({ ratePerSecond: 10, message: { title: 'Wrong' } });
  await stack.until(first, hasSent);
  const second = await stack.fire({ replaces: first, ratePerSecond: 1000, message: { title: 'Right' } });

  expect((await stack.finished(second)).counts.sent).toBe(200);
  expect((await stack.finished(first)).state).toBe('cancelled');
  const collapseIds = stack.simulator
    .arrivals()
    .map(({ headers, body }) => headers['apns-collapse-id'] ?? body.message.android.notification.tag);
  expect(new Set(collapseIds)).toEqual(new Set([first]));
});

test.each([
  ['a broadcast', 1e6, { ratePerSecond: 300 }],
  ['a provider', 300, {}],
])("%s's rate is a ceiling over all nodes together", async (_whose, ratePerSecond, broadcast) => {
  const apps = ({ fcm }) => ({ news: { fcm: { ...fcm, ratePerSecond } } });
  const stack = await useStack({ workers: 3, shards: 3, apps });
  await stack.register(phones(1800));
  const firedAt = Date.now();
  await stack.finished(await stack.fire(broadcast));

  // However slow the machine, no push may be ahead of its place in the schedule.
  const arrivals = stack.simulator.arrivals();
  expect(arrivals).toHaveLength(900);
  expect(arrivals.filter(({ timeMs }, position) => position > (timeMs - firedAt) * 0.3 + 30)).toEqual([]);
});

test('a big broadcast blocks neither another one nor a personal push', async () => {
  const stack = await useStack({ apps: ({ fcm }) => ({ news: { fcm: { ...fcm, ratePerSecond: 100 } } }) });
  await stack.register(phones(12_000, (index) => ({ userId: `u${index}` })));
  const big = await stack.fire();
  await stack.until(big, hasSent);

  await stack.call('POST', 'pushes', { pushes: [{ userId: 'u11999', message: { title: 'Personal' } }] });
  await stack.finished(await stack.fire({ audience: { userIds: ['u11997'] } }));
  await expect
    .poll(() => stack.simulator.arrivals({ token: tokenFor('android', 11_999) }).map(titleOf))
    .toContain('Personal');
  expect((await stack.status(big)).counts.pending).toBeGreaterThan(3000);
});

test('a finished broadcast leaves its summary, and in time nothing', async () => {
  const stack = await useStack();
  await stack.register(phones(10));
  const lastingKeys = async () => {
    const names = await stack.store.redis.keys('*');
    const lifetimes = await Promise.all(names.map((name) => stack.store.redis.pttl(name)));
    return names.filter((_name, position) => lifetimes[position] === -1).sort();
  };
  const before = [...(await lastingKeys()), 'salvo:{control}:audit', 'salvo:{control}:proven-scopes'];
  const { id } = await stack.finished(await stack.fire());
  const added = async () => (await lastingKeys()).filter((name) => !before.includes(name));
  const summary = [`broadcast:news:${id}`, 'history:news', 'timers:broadcast'].map((name) => `salvo:{control}:${name}`);
  await expect.poll(added).toEqual(summary);

  stack.moveClock(91 * 86_400_000);
  await expect.poll(added).toEqual([]);
});

test.each([
  { mended: true, cancelled: 3, problems: [] },
  { mended: false, cancelled: 0, problems: [expect.stringContaining('could not be read')] },
])('a cancel ends a broadcast whose scan is buried (mended: $mended)', async ({ mended, cancelled, problems }) => {
  const stack = await useStack({ shards: 1 });
  await stack.register([1, 2, 3].map((index) => ({ platform: 'ios', token: tokenFor('ios', index) })));
  const { id, mend } = await fireIntoBurial(stack);
  if (mended) await mend();

  await stack.call('POST', `broadcasts/${id}/cancel`);
  expect(await stack.finished(id)).toMatchObject({ state: 'cancelled', buried: 0, counts: { cancelled }, problems });
  expect(stack.logLines.filter((line) => line.includes('a scan job failed'))).toHaveLength(mended ? 5 : 6);
});
