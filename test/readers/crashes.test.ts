import { expect, test, vi } from 'vitest';
import { DEAD } from '../../shared/domain/readers/record.ts';
import { keys } from '../../shared/store/keys.ts';
import { Transaction } from '../../shared/store/redis/transaction.ts';
import { retireRows } from '../../shared/store/subscribers/retire.ts';
import { tokenSlot } from '../../shared/store/subscribers/token-index.ts';
import { FORMAT_1, useUpgradedStack } from '../support/format-1.ts';
import { useStack } from '../support/stack.ts';
import { ios, useReaders } from './support.ts';

const { stack, events, ok, put, find } = useReaders({ workers: 0 });

function onShard(shard: number, name: string) {
  for (let turn = 0; ; turn++) {
    const device = ios(`${name} ${turn}`);
    if (tokenSlot(stack().store, 'news', 'ios', device.token).shard === shard) return device;
  }
}

test('a worker finishes a merge across shards that was cut off at any write, and announces what was retired', async () => {
  const merges = [];
  for (let failing = 1, status = 500; status === 500; failing++) {
    const [older, newer] = [onShard(0, `older ${failing}`), onShard(1, `newer ${failing}`)];
    const { id } = await put({ ...older, locale: 'de' });
    await put({ ...newer, userId: `user ${failing}`, optedOut: true, tags: { a: 1 } });
    const { commit } = Transaction.prototype;
    let writes = 0;
    const spy = vi.spyOn(Transaction.prototype, 'commit').mockImplementation(function (...args) {
      return ++writes >= failing ? Promise.reject(new Error('killed')) : commit.apply(this, args);
    });
    ({ status } = await stack().call('PUT', 'subscribers', { ...newer, previousToken: older.token }));
    spy.mockRestore();
    const own = { ...newer, userId: `user ${failing}`, optedOut: true, tags: { a: 1 } };
    // Cut off before the older row is written, it has not begun.
    const hasBegun = (await find(older)) === undefined;
    merges.push(hasBegun ? { ...own, id, locale: 'de' } : own);
  }
  const begun = merges.filter(({ id }) => id).length;
  expect(begun).toBeGreaterThanOrEqual(3);

  // No worker lives to see these writes, as after a crash.
  const [dead, back] = [onShard(2, 'dead'), onShard(2, 'back')];
  const retirements = [];
  for (const [device, sinceMs] of [
    [dead, Infinity],
    [back, 0],
  ]) {
    const id = Number((await put(device)).id.split('-')[2]);
    retirements.push({ id, token: device.token, reason: 'Unregistered', state: DEAD, sinceMs });
  }
  for (const _repeat of [1, 2])
    await retireRows(stack().store, { app: 'news', platform: 'ios', shard: 2 }, retirements, true);

  await stack().addWorker();
  await expect.poll(() => stack().store.redis.keys('*:outbox')).toEqual([]);
  expect(await Promise.all(merges.map(find))).toMatchObject(merges);
  expect(await ok('GET', 'subscribers/totals')).toMatchObject({
    optedOut: merges.length,
    active: 1 + merges.length - begun,
    retired: 1,
  });
  await expect.poll(() => events).toMatchObject([{ data: { tokens: [{ ...dead, reason: 'Unregistered' }] } }]);
});

test('a worker copies the attributes of a sign-in or a change that was written, but whose reply was lost', async () => {
  const { store, call } = await useStack();
  await expect.poll(() => store.redis.exists(keys.walked('news'))).toBe(1);
  const [early, late] = [ios('early'), ios('late')];
  await call('PUT', 'subscribers', { ...early, userId: 'bob' });
  await call('PATCH', 'users/ann', { attributes: { plan: 'pro' } });
  const { commit } = Transaction.prototype;
  const spy = vi.spyOn(Transaction.prototype, 'commit').mockImplementation(async function (redis, access) {
    const isWritten = await commit.call(this, redis, access);
    if (access === 'new-work') throw new Error('lost');
    return isWritten;
  });
  const replies = [
    await call('PUT', 'subscribers', { ...late, userId: 'ann' }),
    await call('PATCH', 'users/bob', { attributes: { plan: 'pro' } }),
  ];
  spy.mockRestore();
  expect(replies.map(({ status }) => status)).toEqual([500, 500]);
  const count = async () => (await call('POST', 'audience', { audience: { attributes: { plan: 'pro' } } })).body.count;
  await expect.poll(count).toBe(2);
});

test('rows from 0.1.0 count as seen on the day of the upgrade, take attributes, and can be erased', async () => {
  const { call, store } = await useUpgradedStack({ workers: 0 });
  const { userId } = FORMAT_1.subscribers.reader;
  const seen = `${FORMAT_1.at.slice(0, 10)}T00:00:00.000Z`;
  const device = { firstSeenAt: seen, lastSeenAt: seen, optedOut: false, attributes: { plan: 'gold' } };
  expect((await call('PATCH', `users/${userId}`, { attributes: device.attributes })).body.devices).toMatchObject([
    device,
    device,
  ]);
  const held = await Promise.all(
    store.shards.map((shard) => store.redis.zscore(`salvo:{${shard}}:news:totals:heldTopics`, 'crowd')),
  );
  expect(held.reduce((sum, count) => sum + Number(count), 0)).toBe(60);
  expect((await call('DELETE', `users/${userId}`)).headers.get('salvo-erased-devices')).toBe('2');
});
