import { expect, test } from 'vitest';
import { MINUTE_MS } from '../../shared/domain/common/clock.ts';
import { fc } from '../support/seed.ts';
import { eventually, NEWS, READERS, useRewinds } from './support.ts';

const ALL_SENT = { state: 'done', counts: { matched: READERS, sent: READERS, pending: 0 } };

test.each([
  ['at once', false],
  ['after its lanes were discarded', true],
])('a broadcast that was lost in mid-send, and is fired again %s, reaches everyone', async (_when, waits) => {
  const stack = await useRewinds();
  const rewind = await stack.mark('control');
  const id = await stack.fireWithKey('one');
  await stack.workUntil(stack.arrived);
  const inGap = stack.arrived();
  await rewind();
  if (waits) await stack.settle();
  expect(stack.arrived()).toBe(inGap);

  await stack.fireWithKey('one');
  expect((await stack.status(id)).counts.matched).toBe(0);
  await stack.settle();
  expect(await stack.status(id)).toMatchObject({ state: 'done', counts: { ...ALL_SENT.counts, repeated: inGap } });
  expect(stack.simulator.stats()).toMatchObject({ unique: READERS, duplicates: inGap });
});

test('a worker that holds a lost broadcast takes up the one that is fired in its place', async () => {
  const stack = await useRewinds({ workers: 1 });
  const rewind = await stack.mark('control');
  const id = await stack.fireWithKey('one', { ...NEWS, ratePerSecond: 5 });
  await eventually(stack.arrived).toBeTruthy();
  await rewind();
  await stack.fireWithKey('one', { audience: 'all', message: { title: 'Other' } });
  expect(await stack.finished(id)).toMatchObject(ALL_SENT);
  expect(stack.simulator.arrivals().filter(({ body }) => body.aps.alert.title === 'Other')).toHaveLength(READERS);
});

test('a broadcast whose end is lost after its lanes were discarded is not sent again', async () => {
  const stack = await useRewinds();
  const id = await stack.fireWithKey('one');
  const rewind = await stack.mark('control');
  await stack.settle();
  for (const ledger of await stack.store.redis.keys('salvo:*:ledger'))
    expect(await stack.store.redis.pttl(ledger)).toBeGreaterThan(30 * MINUTE_MS);
  await rewind();
  await stack.settle();
  expect(await stack.status(id)).toMatchObject(ALL_SENT);
  expect(stack.arrived()).toBe(READERS);
});

test('a cancel that is lost after it has reached the lanes stands', async () => {
  const stack = await useRewinds();
  const id = await stack.fireWithKey('one', { ...NEWS, ratePerSecond: 5 });
  await stack.workUntil(stack.arrived);
  const rewind = await stack.mark('control');
  await stack.call('POST', `broadcasts/${id}/cancel`);
  await stack.settle();
  const { counts } = await stack.status(id);
  await rewind();
  await stack.settle();
  expect(await stack.status(id)).toMatchObject({ state: 'cancelled', counts });
});

test('an audience that is edited after a lost start is scanned afresh, and nothing leaves before the new start', async () => {
  const stack = await useRewinds();
  const id = await stack.fireWithKey('one', { ...NEWS, audience: { topics: ['few'] }, undoSeconds: 30 });
  await stack.register([{ platform: 'ios', token: stack.tokens[0], topics: ['few'] }]);
  const rewind = await stack.mark('control');
  stack.moveClock(30_000);
  await stack.settle();
  await rewind();
  const edit = { audience: 'all', sendAt: new Date(stack.store.clock.now() + 3000).toISOString() };
  expect(await stack.call('PATCH', `broadcasts/${id}`, edit)).toMatchObject({ status: 200 });
  await stack.settle();
  expect(await stack.status(id)).toMatchObject(ALL_SENT);
});

test('an occurrence that was lost in mid-send is made again, and reaches everyone', async () => {
  const stack = await useRewinds({ at: '2027-03-01T06:59:00Z' });
  await stack.call('PUT', 'schedules/daily', { cron: '0 7 * * *', timezone: 'UTC', broadcast: NEWS });
  const rewind = await stack.mark('control');
  stack.moveClock(MINUTE_MS);
  await stack.workUntil(stack.arrived);
  const inGap = stack.arrived();
  await rewind();
  const history = async () => (await stack.call('GET', 'broadcasts')).body.broadcasts;
  await stack.workUntil(async () => (await history())[0]?.finishedAt);
  expect(await history()).toMatchObject([ALL_SENT]);
  expect(stack.simulator.stats()).toMatchObject({ unique: READERS, duplicates: inGap });
});

test('whichever slot goes back, from and to whichever step, a broadcast ends whole and repeats only the gap', async () => {
  const stack = await useRewinds();
  let runs = 0;
  const cases = fc.record({
    tag: fc.constantFrom('control', 'control', 0, 1),
    points: fc.uniqueArray(fc.nat(4), { minLength: 2, maxLength: 2 }).map((two) => two.sort()),
    control: fc.constantFrom(undefined, 'pause', 'cancel'),
    isRepeated: fc.boolean(),
  });
  const property = fc.asyncProperty(cases, async ({ tag, points: [from, to], control, isRepeated }) => {
    stack.simulator.reset();
    const key = `run-${runs++}`;
    let id = '';
    const fire = async () => {
      id = await stack.fireWithKey(key, { ...NEWS, ratePerSecond: 200 });
    };
    const act = (verb) => verb && stack.call('POST', `broadcasts/${id}/${verb}`);
    const steps = [
      fire,
      () => stack.workUntil(stack.arrived),
      () => act(control),
      () => (control === 'pause' ? undefined : stack.settle()),
    ];
    for (const step of steps.slice(0, from)) await step();
    const [rewind, before] = [await stack.mark(tag), stack.arrived()];
    for (const step of steps.slice(from, to)) await step();
    const inGap = new Set(stack.simulator.arrivals({ since: before }).map(({ token }) => token));
    await rewind();
    if (isRepeated) await fire().then(() => act(control));
    await act('resume');
    await stack.settle();

    const counts = stack.simulator.counts();
    for (const [token, count] of counts) expect(count).toBeLessThanOrEqual(inGap.has(token) ? 2 : 1);
    if (tag === 'control' && from === 0 && !isRepeated) return void expect(stack.arrived()).toBe(inGap.size);
    const status = await stack.status(id);
    expect(status).toMatchObject({ finishedAt: expect.any(String), counts: { matched: READERS, pending: 0 } });
    expect(counts.size).toBeGreaterThanOrEqual(status.counts.sent);
    if (status.state !== 'cancelled') expect(status).toMatchObject(ALL_SENT);
  });
  await fc.assert(property, { numRuns: Number(process.env.RUNS ?? 10), endOnFailure: true });
}, 600_000);
