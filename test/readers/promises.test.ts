// What a reader has chosen follows them, and what was a user's leaves with them.
import { expect, test } from 'vitest';
import { makeKey } from '../api/support.ts';
import { tokenFor } from '../support/stack.ts';
import { ios, useReaders } from './support.ts';

const { stack, ok, put, fromDevice, asDevice, find, identity, importRows } = useReaders(
  {},
  { maxTopics: 20, caps: [{ max: 1, hours: 24 }] },
);
const on = (platform, name) => ({ platform, token: tokenFor(platform, name) });
const erase = async (userId) => (await stack().call('DELETE', `users/${userId}`)).headers.get('salvo-erased-devices');

test.each([undefined, false])(
  'a token that was replaced comes back with its opt-out and topics (%s)',
  async (optedOut) => {
    const [first, second] = [ios(`back ${optedOut}`), ios(`next ${optedOut}`)];
    await put({ ...first, userId: 'ann', tags: { name: 'Ann' }, topics: ['sport'], optedOut: true });
    await fromDevice({ ...second, previousToken: first.token, optedOut });
    await fromDevice(first);
    const back = await find(first);
    expect([back.optedOut, back.topics, back.tags, back.userId]).toEqual([true, ['sport'], {}, undefined]);
    expect((await find(second)).optedOut).toBe(optedOut ?? true);
  },
);

test('an app that names its old token at every start keeps a later opt-in, and one that skipped a token its choices', async () => {
  const [first, second, third] = ['s1', 's2', 's3'].map(ios);
  await fromDevice({ ...first, optedOut: true });
  await fromDevice({ ...second, previousToken: first.token });
  await fromDevice({ ...second, previousToken: first.token, optedOut: false, topics: ['sport'] });
  await fromDevice({ ...second, previousToken: first.token });
  expect((await find(second)).optedOut).toBe(false);
  await fromDevice({ ...second, optedOut: true });
  await fromDevice({ ...third, previousToken: first.token });
  expect(await find(third)).toMatchObject({ optedOut: true, topics: ['sport'] });
});

test('topics and caps follow a reader through every change of token and platform', async () => {
  const [flutter, merged, replaced] = [on('android', 'flutter'), ios('merged'), ios('replaced')];
  const moves = [
    [on('android', 'to huawei'), on('huawei', 'from android')],
    [on('android', 'to apns'), ios('from fcm')],
    [flutter, { ...flutter, platform: 'ios' }],
    [ios('plain'), ios('plain next')],
    [replaced, ios('replacing')],
  ];
  for (const device of [merged, ...moves.map(([from]) => from)]) await fromDevice({ ...device, topics: ['capped'] });
  const send = async () => (await stack().finished(await stack().fire({ audience: { topics: ['capped'] } }))).counts;
  expect(await send()).toMatchObject({ sent: 6 });

  for (const [from, to] of moves) await fromDevice({ ...to, previousToken: from.token });
  await fromDevice(replaced);
  await fromDevice(ios('older'));
  await fromDevice({ ...merged, previousToken: ios('older').token });
  expect(await send()).toMatchObject({ matched: 7, sent: 0, skipped: 7 });
});

test('a registration that names no valid user, or another, signs the first one out', async () => {
  const expired = (userId) => identity(userId, { ageSeconds: 4000 });
  const cases = [
    [{ userId: '' }, undefined],
    [{ userId: {} }, undefined],
    [{ identity: await expired('second') }, undefined],
    [{ identity: await identity('second', { claims: { iat: Date.now() } }) }, undefined],
    [{ identity: await expired('first') }, 'first'],
    [{ identity: await identity('second', { secret: 'another' }) }, 'first'],
  ];
  for (const [index, [fields, userId]] of cases.entries()) {
    await put({ ...ios(`who ${index}`), userId: 'first' });
    await fromDevice({ ...ios(`who ${index}`), ...fields });
    expect((await find(ios(`who ${index}`))).userId, `case ${index}`).toBe(userId);
  }
});

test('an identity with its times in milliseconds, or from the future, signs nobody in', async () => {
  const now = stack().store.clock.now();
  for (const claims of [{ iat: now, exp: now + 1000 }, { exp: now + 1000 }, { iat: Math.floor(now / 1000) + 600 }]) {
    await fromDevice({ ...ios('ms'), identity: await identity('milli', { claims }) });
    expect(await find(ios('ms'))).not.toHaveProperty('userId');
  }
  const { samples } = (await ok('GET', 'subscribers/unread')).fields.find(({ field }) => field === 'identity');
  expect(samples.join()).toMatch(/milliseconds|future/);
});

test('tags that were imported with a user leave with them, and the same file does not bring them back', async () => {
  const [phone, tablet, shared] = ['with user', 'without', 'handed over'].map(ios);
  const tags = { name: 'Gudrun', plan: 'pro' };
  const file = [
    { ...phone, userId: 'gudrun', tags },
    { ...shared, userId: 'gudrun', tags },
    { ...tablet, tags: { model: 'x' } },
  ];
  await importRows(file);
  await fromDevice({ ...phone, tags: { theme: 'dark' }, identity: await identity('gudrun') });
  expect((await find(phone)).tags).toEqual({ ...tags, theme: 'dark' });
  await put({ ...tablet, userId: 'gudrun' });

  for (const device of [phone, tablet]) await fromDevice({ ...device, userId: null });
  await put({ ...shared, userId: 'hal' });
  const all = async () => (await Promise.all([phone, tablet, shared].map(find))).map((device) => device.tags);
  expect(await all()).toEqual([{ theme: 'dark' }, { model: 'x' }, {}]);
  await importRows(file);
  expect(await all()).toEqual([{ theme: 'dark' }, { model: 'x' }, {}]);
});

test('a list of topics that cannot be stored whole only adds', async () => {
  const device = ios('lists');
  await fromDevice({ ...device, topics: ['sport', 'capped'] });
  await fromDevice({ ...device, topics: [17, 42] });
  await fromDevice({ ...device, topics: ['world', { name: 'sport' }], removeTopics: ['capped'] });
  expect((await find(device)).topics).toEqual(['sport', 'world']);
  const invented = (word) => Array.from({ length: 30 }, (_unused, index) => `${word} ${index}`);
  await put({ ...ios('filler'), topics: invented('filler') });
  await fromDevice({ ...device, topics: invented('new') });
  expect((await find(device)).topics).toEqual(['sport', 'world']);
});

test('a refused change of a user stores none of it', async () => {
  await put({ ...ios('roomy'), userId: 'max' });
  await put({
    ...ios('crowded'),
    userId: 'max',
    topics: Array.from({ length: 1000 }, (_unused, index) => `t${index}`),
  });
  const before = await ok('GET', 'users/max');
  const tooMany = Object.fromEntries(Array.from({ length: 201 }, (_unused, index) => [`a${index}`, 1]));
  for (const fields of [
    { attributes: { plan: 'pro' }, addTopics: ['one'] },
    { addTopics: ['one'] },
    { attributes: tooMany },
  ]) {
    expect((await stack().call('PATCH', 'users/max', { ...fields, optedOut: true })).status).toBe(400);
    expect(await ok('GET', 'users/max')).toEqual(before);
  }
});

test.each(['ndjson', 'csv'])(
  'an export in %s keeps the last user of a device and the time of its opt-out',
  async (format) => {
    const [device, userId] = [ios(`exported ${format}`), `leaver-${format}`];
    await put({ ...device, userId });
    const { consentChangedAt } = await put({ ...device, userId: null, optedOut: true });
    const file = await ok('GET', `subscribers/export?format=${format}`);
    const type = { 'content-type': format === 'csv' ? 'text/csv' : 'application/x-ndjson' };
    const plain = (method, path, ...rest) => stack().call(method, `/v1/apps/plain/${path}`, ...rest);
    const { body } = await plain('POST', 'subscribers/import', file, type);
    expect(body.skippedByReason.invalid).toBeUndefined();
    expect((await plain('GET', `users/${userId}`)).body.signedOutDevices).toMatchObject([
      { ...device, consentChangedAt },
    ]);
    expect((await plain('DELETE', `users/${userId}`)).headers.get('salvo-erased-devices')).toBe('1');
  },
);

test('an import skips the signed-out device of an erased user', async () => {
  await put({ ...ios('former'), userId: 'former' });
  await fromDevice({ ...ios('former'), userId: null });
  const lines = (await ok('GET', 'subscribers/export?format=ndjson')).trim().split('\n').map(JSON.parse);
  const { formerUser } = lines.find(({ token }) => token === ios('former').token);
  expect(await erase('former')).toBe('1');
  expect(await importRows([{ ...ios('former elsewhere'), formerUser }])).toMatchObject({
    skippedByReason: { erased: 1 },
  });
});

test("a person's opt-out, opt-in or deletion is audited once, and the time of the last choice is kept", async () => {
  const [device, other] = [ios('audited'), ios('audited too')];
  const { id, consentChangedAt } = await put({ ...device, userId: 'aud' });
  const second = await put(other);
  const [{ id: lastEntry } = {}] = (await ok('GET', '/v1/audit')).entries;
  const startedAt = stack().store.clock.now();
  for (const optedOut of [true, true, false]) await ok('PATCH', 'subscribers', { ...device, optedOut });
  const optedInAt = (await find(device)).consentChangedAt;
  await fromDevice({ ...device, optedOut: false });
  expect([consentChangedAt, (await find(device)).consentChangedAt]).toEqual([undefined, optedInAt]);
  expect(Date.parse(optedInAt)).toBeGreaterThanOrEqual(startedAt);

  for (const optedOut of [true, true, false]) await ok('PATCH', 'users/aud', { optedOut });
  await ok('PATCH', 'subscribers', { ...device, optedOut: true }, (await makeKey(stack(), 'server')).headers);
  await asDevice('PUT', 'subscribers', { ...device, optedOut: false });
  for (const path of [`/${id}`, `/${id}`, `?token=${other.token}`]) await ok('DELETE', `subscribers${path}`);
  const { entries } = await ok('GET', '/v1/audit');
  const since = entries
    .slice(
      0,
      entries.findIndex((entry) => entry.id === lastEntry),
    )
    .reverse();
  const { auditTarget } = await ok('GET', 'erasure?userId=aud');
  expect(since.filter(({ action }) => action !== 'key.create').map(({ action, target }) => [action, target])).toEqual([
    ['subscriber.optOut', id],
    ['subscriber.optIn', id],
    ['user.optOut', auditTarget],
    ['user.optIn', auditTarget],
    ['subscriber.delete', id],
    ['subscriber.delete', second.id],
  ]);
});

test("a merge under a device key leaves nothing of the old row's user, but the link for their erasure", async () => {
  const [old, next] = [on('android', 'leaving'), on('huawei', 'staying')];
  await put({ ...old, userId: 'mover' });
  await ok('PATCH', 'users/mover', { attributes: { name: 'Mo' } });
  await fromDevice(next);
  await fromDevice({ ...next, previousToken: old.token });
  const { userId, attributes } = await find(next);
  expect([userId, attributes, await erase('mover')]).toEqual([undefined, undefined, '1']);
});

test('an opt-out under a replaced token reaches the device, and survives a merge and a deletion', async () => {
  const [old, next] = [ios('late'), ios('late next')];
  await fromDevice({ ...old, optedOut: true });
  await fromDevice({ ...next, previousToken: old.token, optedOut: false });
  await fromDevice(old);
  await fromDevice({ ...next, previousToken: old.token });
  expect((await find(next)).optedOut).toBe(true);

  const [first, second] = [ios('cleaned'), ios('cleaned next')];
  await fromDevice({ ...first, topics: ['sport'] });
  await fromDevice({ ...second, previousToken: first.token });
  await asDevice('DELETE', `subscribers?token=${first.token}`);
  await fromDevice({ ...first, optedOut: true });
  expect(await Promise.all([first, second].map(find))).toMatchObject([{ topics: ['sport'] }, { optedOut: true }]);
});

test("a file's opt-out is kept for a deleted token, and a valid identity beats an unreadable userId", async () => {
  const device = ios('deleted first');
  await fromDevice(device);
  await asDevice('DELETE', `subscribers?token=${device.token}`);
  await importRows([{ ...device, optedOut: true }]);
  await fromDevice({ ...device, userId: '', identity: await identity('valid') });
  expect(await find(device)).toMatchObject({ optedOut: true, userId: 'valid' });
});

test('an erased user who has signed in again stays back when that device is gone', async () => {
  await erase('returner');
  await put({ ...ios('returned'), userId: 'returner' });
  await asDevice('DELETE', `subscribers?token=${ios('returned').token}`);
  expect(await importRows([{ ...ios('returned too'), userId: 'returner' }])).toMatchObject({ created: 1 });
  await erase('returner');
  expect(await importRows([{ ...ios('returned again'), userId: 'returner' }])).toMatchObject({ created: 0 });
});
