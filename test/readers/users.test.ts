import { expect, test } from 'vitest';
import { SalvoClient } from '../../shared/client/index.ts';
import { changeUsers } from '../../shared/store/subscribers/users.ts';
import { ADMIN_KEY } from '../support/stack.ts';
import { ios, useReaders } from './support.ts';

const { stack, events, ok, put, fromDevice, asDevice, find, identity, importRows, everything } = useReaders();
const count = async (audience) => (await ok('POST', 'audience', { audience })).count;
const erase = async (userId) => (await stack().call('DELETE', `users/${userId}`)).headers.get('salvo-erased-devices');

test("attributes reach a user's devices, now and later, and leave at sign-out", async () => {
  const [phone, tablet] = [ios('phone'), ios('tablet')];
  const premium = { attributes: { plan: 'premium' } };
  expect((await stack().call('GET', 'users/alice')).status).toBe(404);
  await put({ ...phone, userId: 'alice' });
  await ok('PATCH', 'users/alice', { attributes: { plan: 'premium', name: 'Alice', age: 7 } });
  await ok('PATCH', 'users/alice', { attributes: { age: null } });
  await put({ ...tablet, userId: 'alice' });
  const attributes = { plan: 'premium', name: 'Alice' };
  expect(await ok('GET', 'users/alice')).toMatchObject({ attributes, devices: [{ attributes }, { attributes }] });
  expect(await count(premium)).toBe(2);

  expect((await put({ ...tablet, userId: 'bob' })).attributes).toBeUndefined();
  await fromDevice({ ...phone, userId: null, tags: { plan: 'premium' } });
  expect(await count(premium)).toBe(0);
  expect(await ok('GET', 'users/alice')).toEqual({
    userId: 'alice',
    attributes,
    devices: [],
    signedOutDevices: [expect.objectContaining({ token: phone.token })],
  });
  expect((await asDevice('PUT', 'subscribers', { ...phone, ...premium })).status).toBe(400);

  await importRows([{ ...ios('imported'), userId: 'alice' }]);
  expect(await count(premium)).toBe(1);
});

test('every device ends with the last attributes, however sign-ins and changes race', async () => {
  const devices = Array.from({ length: 40 }, (_unused, index) => ios(`race ${index}`));
  await Promise.all(
    devices.flatMap((device, turn) => [
      put({ ...device, userId: 'racer' }),
      turn % 4 === 0 &&
        changeUsers(stack().store, 'news', [{ userId: 'racer', attributes: { [`k${turn}`]: turn, turn } }]),
    ]),
  );
  const user = await ok('GET', 'users/racer');
  expect(Object.keys(user.attributes)).toHaveLength(11);
  expect(user.devices.map(({ attributes }) => attributes)).toEqual(devices.map(() => user.attributes));
});

test("a user's topics and opt-out go to each device, and PATCH creates nothing", async () => {
  await put({ ...ios('c1'), userId: 'cy', topics: ['a', 'b'] });
  await importRows([{ ...ios('c2'), userId: 'cy', active: false }]);
  const { devices } = await ok('PATCH', 'users/cy', { addTopics: ['c'], removeTopics: ['a'], optedOut: true });
  expect(devices.map(({ topics, active, optedOut }) => [topics, active, optedOut]).sort()).toEqual([
    [['b', 'c'], true, true],
    [['c'], false, true],
  ]);
  expect(await ok('PATCH', 'subscribers', { ...ios('c2'), locale: 'de' })).toMatchObject({
    active: false,
    locale: 'de',
  });
  expect((await stack().call('PATCH', 'subscribers', ios('nobody'))).status).toBe(404);
});

test('a new token keeps its user with an identity, and without one the back end is told', async () => {
  const [first, second, third] = [ios('t1'), ios('t2'), ios('t3')];
  await ok('PATCH', 'users/dee', { attributes: { plan: 'gold' } });
  await fromDevice({ ...first, identity: await identity('dee') });
  await fromDevice({ ...second, previousToken: first.token, identity: await identity('dee') });
  expect(await find(second)).toMatchObject({ userId: 'dee', attributes: { plan: 'gold' } });

  await fromDevice({ ...third, previousToken: second.token });
  expect(await find(third)).not.toHaveProperty('attributes');
  const data = { ...third, previousToken: second.token, userId: 'dee' };
  await expect.poll(() => events).toMatchObject([{ type: 'subscriber.signedOut', data }]);
});

test('an identity that is wrong, expired or older than an erasure is ignored, and the device is stored', async () => {
  const early = await identity('eve', { ageSeconds: 5 });
  await erase('eve');
  const unsigned = `${btoa('{"alg":"none"}').replace(/=+$/, '')}.${(await identity('fay')).split('.')[1]}.`;
  const bad = [
    early,
    unsigned,
    'junk',
    7,
    await identity('fay', { secret: 'another' }),
    await identity('fay', { ageSeconds: 4000 }),
  ];
  for (const [index, jwt] of bad.entries()) {
    await fromDevice({ ...ios(`bad ${index}`), identity: jwt });
    expect(await find(ios(`bad ${index}`))).not.toHaveProperty('userId');
  }
  expect((await ok('GET', 'subscribers/unread')).fields).toMatchObject([{ field: 'identity', count: bad.length }]);
  stack().moveClock(1000);
  await fromDevice({ ...ios('back'), identity: await identity('eve') });
  expect((await find(ios('back'))).userId).toBe('eve');
});

test('erasure leaves nothing of a user, and spares a device that another has signed in on', async () => {
  const userId = 'gudrun-id';
  const [kept, moved, movedTo, left, shared] = ['kept', 'moved', 'to', 'left', 'shared'].map(ios);
  for (const device of [kept, moved, left]) await put({ ...device, userId, tags: { name: 'gudrun' } });
  await put({ ...shared, userId });
  await ok('PATCH', `users/${userId}`, { attributes: { email: 'gudrun@example.com' } });
  await stack().finished(await stack().fire({ audience: { userIds: [userId, 'other'] } }));
  await fromDevice({ ...movedTo, previousToken: moved.token });
  await fromDevice({ ...left, userId: null });
  await put({ ...shared, userId: 'hal' });
  await fromDevice({ ...shared, userId: null });

  const { auditTarget, ...found } = await ok('GET', `erasure?userId=${userId}`);
  expect(found).toEqual({ devices: 3, attributes: 1 });
  expect([await erase('gudrun-ib'), await erase(userId)]).toEqual(['0', '3']);
  await expect.poll(everything).not.toContain('gudrun');
  expect(await find(shared)).toBeDefined();
  const [entry] = (await ok('GET', '/v1/audit')).entries;
  expect(entry).toMatchObject({ action: 'user.erase', target: auditTarget, summary: 'Devices: 3. Attributes: 1.' });
  expect(await importRows([kept, moved, movedTo])).toMatchObject({ created: 0 });
});

test.each(['.', '..', 'a/b?c#d'])('the client reads and erases the user %s', async (userId) => {
  const app = new SalvoClient({ url: stack().url, key: ADMIN_KEY }).app('news');
  await put({ ...ios(userId), userId });
  await app.updateUser(userId, { attributes: { a: 1 } });
  expect(await app.user(userId)).toMatchObject({ userId, attributes: { a: 1 } });
  expect([await app.eraseUser(userId), await find(ios(userId))]).toEqual([1, undefined]);
});
