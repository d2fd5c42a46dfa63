import { Command } from 'ioredis';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { DAY_MS } from '../../shared/domain/common/clock.ts';
import { readWalked } from '../../shared/store/subscribers/mend.ts';
import { keysLike } from '../support/contents.ts';
import { startStack } from '../support/stack.ts';
import { devices, proveScope } from './support.ts';

const SIZE = 3000;
const readers = devices('android', SIZE).map((phone, at) => ({
  ...phone,
  lastSeenAt: at % 3 === 0 ? '2027-01-08' : '2026-12-01',
  topics: at % 2 === 0 ? ['sport'] : [],
  appVersion: at % 50 === 1 ? '5.0.0' : '4.0.0',
  optedOut: at % 100 === 10,
  quietHours: at % 10 === 4 ? { from: '13:00', to: '14:00' } : { from: '15:00', to: '16:00' },
}));
const isDeleted = (_reader, at) => at % 500 === 20;
const active = readers.filter((reader, at) => !reader.optedOut && !isDeleted(reader, at));
let stack: Awaited<ReturnType<typeof startStack>>;

beforeAll(async () => {
  stack = await startStack({ shards: 1, at: '2027-01-10T12:00Z' });
  // The daily walk would read rows too.
  await vi.waitUntil(() => readWalked(stack.store, 'news'), 20_000);
  await proveScope(stack, 'android');
  const file = readers.map((row) => JSON.stringify(row)).join('\n');
  await stack.call('POST', 'subscribers/import', file, { 'content-type': 'application/x-ndjson' });
  for (const { token } of readers.filter(isDeleted)) {
    await stack.call('DELETE', `subscribers?token=${encodeURIComponent(token)}`);
  }
});
afterAll(() => stack.close());

/** Sends a broadcast, and counts the halves of rows that Redis gives for it. */
async function send(broadcast, passes = ({ finishedAt }) => finishedAt) {
  stack.simulator.reset();
  const spy = vi.spyOn(Command.prototype, 'toWritable');
  const id = await stack.fire(broadcast);
  const { counts } = await stack.until(id, passes);
  const replies = await Promise.all(spy.mock.contexts.map(({ promise }) => promise.catch(() => '')));
  spy.mockRestore();
  const rows =
    (replies
      .flat(2)
      .join('\n')
      .match(/^\d+\t/gm)?.length ?? 0) / 2;
  return { id, counts, rows, reached: stack.simulator.arrivals().map(({ token }) => token) };
}

test.each([
  ['everyone', 'all', active],
  ['a topic', { topics: ['sport'] }, active.filter(({ topics }) => topics.length > 0)],
])('a broadcast to %s reads each row once, and counts only the active', async (_name, audience, wanted) => {
  const { counts, rows, reached } = await send({ audience });
  expect(counts).toMatchObject({ matched: wanted.length, sent: wanted.length });
  expect(reached.toSorted()).toEqual(wanted.map(({ token }) => token).sort());
  expect(rows).toBeGreaterThanOrEqual(wanted.length);
  expect(rows).toBeLessThan(wanted.length * 1.03);
});

test('for a filter, the scan reads the profiles, and the sender only the rows that match', async () => {
  const { counts, rows } = await send({ audience: { appVersion: '>=5' } });
  expect(counts).toMatchObject({ matched: SIZE / 50, sent: SIZE / 50 });
  expect(rows).toBeGreaterThan(SIZE / 50);
  expect(rows).toBeLessThanOrEqual(SIZE / 2 + SIZE / 50);
});

test('a cancel counts off just the audience', async () => {
  const { id } = await send({ ratePerSecond: 20 }, ({ counts }) => counts.sent > 0);
  await stack.call('POST', `broadcasts/${id}/cancel`);
  const { counts } = await stack.finished(id);
  expect(counts).toMatchObject({ matched: active.length, cancelled: active.length - counts.sent });
});

test.each([
  ['few', '2027-01-10T13:30Z', '13:00'],
  ['most', '2027-01-10T15:30Z', '15:00'],
])('quiet hours hold while %s readers are asleep', async (_name, time, from) => {
  stack.moveClock(time);
  const awake = active.filter(({ quietHours }) => quietHours.from !== from);
  const { id, counts, reached } = await send({}, ({ state }) => state === 'waiting');
  expect(counts).toMatchObject({ matched: active.length, deferred: active.length - awake.length });
  expect(reached.toSorted()).toEqual(awake.map(({ token }) => token).sort());
  await stack.call('POST', `broadcasts/${id}/cancel`);
  await stack.finished(id);
});

test("a day's list of who was seen expires after the week", async () => {
  const lists = await keysLike(stack.store.redis, '*:seen:*');
  expect(lists).toHaveLength(2);
  for (const list of lists) expect((await stack.store.redis.pttl(list)) / DAY_MS).toBeCloseTo(8, 1);
});
