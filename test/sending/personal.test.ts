import { expect, test } from 'vitest';
import { SalvoClient } from '../../shared/client/index.ts';
import { keys } from '../../shared/store/keys.ts';
import { logLines, readOutcomes } from '../../shared/store/personal/outcomes.ts';
import { backUp, useRestored } from '../support/backup.ts';
import { contentsOf } from '../support/contents.ts';
import { ADMIN_KEY, useStack } from '../support/stack.ts';
import { BAD, devices, proveScope, tubeOf } from './support.ts';

const appOf = (stack) => new SalvoClient({ url: stack.url, key: ADMIN_KEY }).app('news');
const to = (...userIds) => ({ pushes: userIds.map((userId) => ({ userId, message: { title: `For ${userId}` } })) });
const untilStatus = (app, id, status) => expect.poll(() => app.pushStatus(id)).toMatchObject(status);

test('personal pushes have a status, a trace and opens, and a cancel stops those that wait', async () => {
  const stack = await useStack({ at: '2027-01-10T23:00Z' });
  const app = appOf(stack);
  await proveScope(stack, 'ios');
  const [awake, bad, asleep, stranger] = devices('ios', 4, (index) => (index === 1 ? BAD : ''));
  await stack.register([
    ...[awake, bad].map((phone) => ({ ...phone, userId: 'ann' })),
    { ...asleep, userId: 'bob', quietHours: { from: '22:00', to: '07:00' } },
    stranger,
  ]);
  const { id, ...receipt } = await app.push(to('ann', 'nobody', 'bob'), { idempotencyKey: 'order' });
  expect(receipt).toEqual({ queued: 3, unmatched: [1] });
  await untilStatus(app, id, {
    state: 'waiting',
    counts: { matched: 3, sent: 1, invalid: 1, deferred: 1, pending: 0 },
    reasons: [{ outcome: 'invalid', reason: 'BadDeviceToken', count: 1 }],
    wakes: [{ at: '2027-01-11T07:00:00.000Z', count: 1 }],
  });
  expect(stack.simulator.arrivals()[0].body.salvo).toMatchObject({ push: id });
  expect(await app.push(to('ann', 'nobody', 'bob'), { idempotencyKey: 'order' })).toEqual({ id, ...receipt });

  for (const device of [awake, awake, asleep, stranger]) await app.reportPushOpen(id, device);
  const outcomes = async (target) =>
    (await app.tracePushes(id, target)).devices.map(({ outcome, opened }) => [outcome, opened]);
  expect((await outcomes({ userId: 'ann' })).sort()).toEqual([
    ['invalid', false],
    ['sent', true],
  ]);
  expect(await outcomes({ token: stranger.token })).toEqual([['unmatched', undefined]]);

  expect(await app.cancelPushes(id)).toMatchObject({
    state: 'cancelled',
    opened: 1,
    counts: { cancelled: 1, deferred: 0 },
  });
  stack.moveClock('2027-01-11T07:00Z');
  await expect.poll(() => stack.store.redis.keys('*:standing:jobs')).toEqual([]);
  expect(stack.simulator.stats()).toMatchObject({ apns: 1, rejected: 1 });
  await expect(app.pushStatus('nothing')).rejects.toMatchObject({ code: 'not-found' });
});

test("a personal push's first open on each device is counted by its button", async () => {
  const stack = await useStack();
  const app = appOf(stack);
  const phones = devices('ios', 3);
  await stack.register(phones.map((phone) => ({ ...phone, userId: 'ann' })));
  const actions = ['read', 'save'].map((id) => ({ id, title: id }));
  const { id } = await app.push({ pushes: [{ userId: 'ann', message: { title: 'Hello', actions } }] });
  const presses = [
    [0, 'save'],
    [0, 'read'],
    [1, 'save'],
    [2, 'invented'],
  ] as const;
  for (const [phone, action] of presses) await app.reportPushOpen(id, { ...phones[phone], action });
  const status = await app.pushStatus(id);
  expect([status.opened, status.actions]).toEqual([3, { save: 2 }]);
});

test('a request that keeps faulting is buried alone, shown, and sent after a kick', async () => {
  const stack = await useStack({ workers: 0, shards: 1 });
  const app = appOf(stack);
  await stack.register(devices('ios', 2).map((phone, index) => ({ ...phone, userId: `u${index}` })));
  const [broken, sound] = [await app.push(to('u0')), await app.push(to('u1'))];
  const key = keys.share({ app: 'news', tube: 'ios', shard: 0, name: 'standing' }, broken.id);
  const stored = await stack.store.redis.hget(key, '1');
  await stack.store.redis.hset(key, '1', 'not JSON');
  await stack.addWorker();

  await untilStatus(app, sound.id, { state: 'done', counts: { sent: 1 } });
  await untilStatus(app, broken.id, { state: 'sending', buried: 1, problems: [expect.stringMatching(/buried/)] });
  expect(await tubeOf(stack, 'ios')).toMatchObject({ buried: 1, pending: 1 });
  await stack.store.redis.hset(key, '1', stored);
  await app.kickPushes(broken.id);
  await untilStatus(app, broken.id, { state: 'done', buried: 0, counts: { sent: 1 } });
  expect((await app.cancelPushes(broken.id)).state).toBe('done');
});

test('a request that finds no device has a status, and its repeat finds none either', async () => {
  const stack = await useStack({ workers: 0 });
  const app = appOf(stack);
  const receipt = await app.push(to('ann'), { idempotencyKey: 'early' });
  await stack.register(devices('ios', 1).map((phone) => ({ ...phone, userId: 'ann' })));
  expect(await app.push(to('ann'), { idempotencyKey: 'early' })).toEqual({ id: receipt.id, queued: 0, unmatched: [0] });
  expect(await app.pushStatus(receipt.id)).toMatchObject({ state: 'done', counts: { matched: 0 } });
});

test('after a restore that splits its shard, a request goes on with its status, opens, lists and erasure', async () => {
  const before = await useStack({ at: '2027-01-10T23:00Z', shards: 1 });
  const users = Array.from({ length: 12 }, (_unused, index) => `u${index}`);
  const phones = devices('ios', users.length);
  const asleep = { quietHours: { from: '22:00', to: '07:00' } };
  await before.register(phones.map((phone, at) => ({ ...phone, userId: users[at], ...(at % 2 === 1 && asleep) })));
  const receipt = await appOf(before).push(to(...users), { idempotencyKey: 'all' });
  const { id } = receipt;
  await untilStatus(appOf(before), id, { counts: { sent: 6, deferred: 6 } });
  await appOf(before).reportPushOpen(id, phones[0]);

  const stack = await useRestored(await backUp(before), 3, { at: '2027-01-10T23:10Z', wasStopped: true });
  const app = appOf(stack);
  expect(await app.push(to(...users), { idempotencyKey: 'all' })).toEqual(receipt);
  for (const at of [0, 2, 10]) await app.reportPushOpen(id, phones[at]);
  expect(await app.pushStatus(id)).toMatchObject({ opened: 3, counts: { matched: 12, sent: 6, deferred: 6 } });
  await stack.call('DELETE', 'users/u1');
  expect(JSON.stringify(await contentsOf(stack.store.redis))).not.toMatch(/For u1\b/);
  await stack.call('POST', 'resume');
  stack.moveClock('2027-01-11T07:00Z');
  await untilStatus(app, id, { state: 'done', counts: { matched: 12, sent: 11, skipped: 1 } });
  expect(stack.simulator.arrivals()).toHaveLength(5);
  for (const userId of ['u0', 'u3', 'u11']) {
    const { pushes } = await app.results.userPushPage(userId);
    expect(pushes).toMatchObject([{ id, message: { title: `For ${userId}` }, opened: userId === 'u0' }]);
  }
});

test("a share's log keeps its chunks apart, and a repeat is no outcome", async () => {
  const { store } = await useStack({ workers: 0 });
  const lane = { app: 'news', tube: 'ios', shard: 0, name: 'standing' };
  const lines = { maybe: [1, 16_385], 'sent:default\tund': [0, 1], cancelled: [16_385], repeated: [1, 16_384] };
  for (const [label, indexes] of Object.entries(lines)) {
    await store.redis.append(keys.marks(lane, 'id'), logLines(label, indexes));
  }
  const { markOf, repeats } = await readOutcomes(store, [lane], 'id');
  expect([repeats, ...[1, 16_384, 16_385].map(markOf)]).toEqual([
    2,
    { label: 'sent:default\tund', mayHaveArrived: false },
    { mayHaveArrived: false },
    { label: 'cancelled', mayHaveArrived: true },
  ]);
});
