import { describe, expect, test } from 'vitest';
import { CYCLE, PERSONAL, rankOf, Turns } from '../../services/worker/node/order.ts';
import { iso } from '../../shared/domain/common/clock.ts';
import { fc } from '../support/seed.ts';
import { useStack } from '../support/stack.ts';
import { devices, proveScope } from './support.ts';

const broadcast = (createdAt, delivery = {}, more = {}) => ({
  createdAt,
  audience: {},
  delivery: { startsAt: createdAt, ...delivery },
  ...more,
});
const news = (at) => rankOf(broadcast(at));
const scheduled = (at, createdAt = 0) => rankOf(broadcast(createdAt, { sendAt: iso(at), startsAt: at }));

function turnsOf(ranks, count = CYCLE) {
  const waiting = Object.entries(ranks).map(([name, rank]) => ({ name, rank }));
  const turns = new Turns();
  return Array.from({ length: count }, () => turns.next(waiting).name).join('');
}

describe('the order', () => {
  test.each([
    ['news goes before what came due after it', { s: scheduled(20, 15), N: news(10) }, 'NNNNNNNsNNNNNNNs'],
    ['the newest news goes first', { a: news(1), N: news(3), b: news(2) }, 'NNNNNNNaNNNNNNNb'],
    ['so does what came due last', { s: scheduled(20, 9), S: scheduled(30, 1) }, 'SSSSSSSsSSSSSSSs'],
    ['personal pushes go before what was scheduled', { s: scheduled(20), P: PERSONAL }, 'PPPPPPPsPPPPPPPs'],
    ['they take half beside news', { N: news(1), P: PERSONAL }, 'PNPNPNPNPNPNPNPN'],
    ['those of two apps share that half', { N: news(1), P: PERSONAL, Q: PERSONAL }, 'PNQNPNQNPNQNPNQN'],
    ['and the rest still move', { s: scheduled(9), N: news(1), P: PERSONAL }, 'PNPNPNPNPNPNPNPs'],
  ])('%s', (_rule, ranks, turns) => expect(turnsOf(ranks)).toBe(turns));

  test.each([
    ['one with an undo window', broadcast(10, { undoUntil: 20, startsAt: 20 }), 'news'],
    ['a round of live updates', broadcast(10, {}, { live: { isUpdate: true } }), 'news'],
    [
      'a correction at a local time',
      broadcast(10, { localTime: '2027-01-10T07:00' }, { origin: { kind: 'correction' } }),
      'news',
    ],
    ["a resend after its original's time", broadcast(10, { sendAt: iso(5) }, { origin: { kind: 'resend' } }), 'news'],
    ['one at a local time', broadcast(10, { localTime: '2027-01-10T07:00' }), 'scheduled'],
    [
      'an occurrence made after its time',
      broadcast(10, { sendAt: iso(5) }, { audience: { occurrence: {} } }),
      'scheduled',
    ],
  ])('%s has its kind', (_what, record, kind) => expect(rankOf(record).kind).toBe(kind));

  test('nothing starves', () => {
    const time = fc.integer({ min: 1, max: 5 });
    const rank = fc.oneof(fc.constant(PERSONAL), time.map(news), time.map(scheduled));
    fc.assert(
      fc.property(fc.array(rank, { minLength: 1, maxLength: 9 }), (ranks) => {
        expect(new Set(turnsOf(ranks, CYCLE * ranks.length)).size).toBe(ranks.length);
      }),
    );
  });
});

/** Two apps in one FCM project, which have one quota between them. */
async function useQuota(ratePerSecond) {
  const apps = (all) => {
    const app = { ...all, fcm: { ...all.fcm, ratePerSecond } };
    return { news: app, shop: app };
  };
  const stack = await useStack({ workers: 2, apps });
  await proveScope(stack, 'android');
  await expect.poll(async () => (await stack.call('GET', '/v1/nodes')).body.nodes).toHaveLength(2);
  return stack;
}

const untilSending = (stack) => expect.poll(() => stack.simulator.stats().unique).toBeGreaterThan(20);

/** The other titles that arrived between the first and the last push of the news. */
function besideNews(stack) {
  const titles = stack.simulator.arrivals().map(({ body }) => body.message.notification.title);
  return titles.slice(titles.indexOf('News'), titles.lastIndexOf('News')).filter((title) => title !== 'News');
}

test('under a quota, news gets half the speed beside 30,000 personal digests, which go oldest first', async () => {
  const stack = await useQuota(800);
  const readers = devices('android', 1000).map((phone, at) => ({ ...phone, userId: `u${at}` }));
  await stack.register(readers);
  await stack.call('POST', 'pause');
  for (let request = 0; request < 30; request++) {
    const pushes = readers.map(({ userId }) => ({ userId, message: { title: `${request}` } }));
    expect((await stack.call('POST', 'pushes', { pushes })).body.queued).toBe(1000);
  }
  await stack.call('POST', 'resume');
  await untilSending(stack);
  await stack.finished(await stack.fire({ message: { title: 'News' } }));
  const digests = besideNews(stack);
  expect(digests.length).toBeGreaterThan(300);
  // The two workers do not run out of news at the same moment.
  expect(digests.length).toBeLessThan(1600);
  expect(Math.max(...digests.map(Number))).toBeLessThan(10);
});

test("news keeps its speed when another app's digest comes due after it, under the same quota", async () => {
  const stack = await useQuota(800);
  await stack.register(devices('android', 1200));
  await stack.register(devices('android', 2000, undefined, 2000), 'shop');
  await stack.call('POST', 'pause');
  await stack.call('POST', '/v1/apps/shop/pause');
  const id = await stack.fire({ message: { title: 'News' } });
  await stack.fire({ message: { title: 'Digest' }, sendAt: iso(stack.store.clock.now() + 10_000) }, 'shop');
  stack.moveClock(10_000);
  await stack.call('POST', '/v1/apps/shop/resume');
  await untilSending(stack);
  await stack.call('POST', 'resume');
  await stack.finished(id);
  const digests = besideNews(stack);
  expect(digests.length).toBeGreaterThan(50);
  expect(digests.length).toBeLessThan(800);
});
