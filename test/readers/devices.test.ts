import { expect, onTestFinished, test } from 'vitest';
import { DAY_MS } from '../../shared/domain/common/clock.ts';
import { phones, tokenFor } from '../support/stack.ts';
import { ios, useReaders } from './support.ts';

const { stack, events, ok, put, fromDevice, asDevice, find, importRows } = useReaders(
  { at: '2027-03-01T12:00Z' },
  { devicesReadPreferences: true, maxTopics: 50 },
);
const sendTo = async (topic) => stack().finished(await stack().fire({ audience: { topics: [topic] } }));
const subscriberKeys = async () =>
  (await stack().store.redis.keys('salvo:{[0-9]}:*')).filter((key) => !/lane|agenda/.test(key)).sort();

test('an opt-out outlasts registration, imports, a new token, a merge and deletion, and keeps the topics', async () => {
  const [first, second, third] = ['o1', 'o2', 'o3'].map(ios);
  await fromDevice({ ...first, topics: ['quiet'], optedOut: true });
  await fromDevice(first);
  await importRows([{ ...first, optedOut: false }], '?overwrite=true');
  await fromDevice({ ...second, previousToken: first.token });
  await fromDevice(third);
  await fromDevice({ ...third, previousToken: second.token });
  expect((await asDevice('POST', 'preferences', third)).body).toEqual({
    topics: ['quiet'],
    quietHours: null,
    optedOut: true,
  });
  expect((await asDevice('POST', '/v1/apps/plain/preferences', third)).status).toBe(403);

  const { id, counts } = await sendTo('quiet');
  expect(counts.matched).toBe(0);
  expect((await ok('GET', `broadcasts/${id}/trace?token=${third.token}`)).devices).toMatchObject([
    { reason: 'optedOut' },
  ]);
  expect(await ok('POST', 'pushes', { pushes: [{ token: third.token, message: { title: 'Hi' } }] })).toMatchObject({
    queued: 0,
  });
  expect(await ok('GET', 'subscribers/totals')).toMatchObject({ active: 0, optedOut: 1, retired: 0 });

  await asDevice('DELETE', `subscribers?token=${third.token}`);
  expect(await put({ ...third, topics: ['quiet'] })).toMatchObject({ optedOut: true });
  await fromDevice({ ...third, optedOut: false });
  expect((await sendTo('quiet')).counts.sent).toBe(1);
});

test('signing out, opting out, deleting and erasing work when Redis is full', async () => {
  const [out, quiet, viaUser, gone, erased] = ['f1', 'f2', 'f3', 'f4', 'f5'].map(ios);
  for (const [index, device] of [out, quiet, viaUser, gone, erased].entries())
    await put({ ...device, userId: `full-${index}`, topics: ['a', 'b'] });
  const { redis } = stack().store;
  onTestFinished(async () => {
    await redis.config('SET', 'maxmemory', '0');
    await expect.poll(async () => (await stack().call('PUT', 'subscribers', ios('f8'))).status).toBe(200);
  });
  await redis.config('SET', 'maxmemory', '1');
  await ok('PATCH', 'subscribers', { ...quiet, removeTopics: ['a'] });
  const [refused] = await Promise.all([
    stack().call('PUT', 'subscribers', ios('f6')),
    fromDevice({ ...out, userId: null, locale: 'de', addTopics: ['more'], removeTopics: ['a'] }),
    fromDevice({ ...quiet, optedOut: true }),
    ok('PATCH', 'users/full-2', { optedOut: true }),
    ok('DELETE', `subscribers?token=${gone.token}`),
    ok('DELETE', 'users/full-4'),
  ]);
  expect(refused.status).toBe(503);
  expect(await Promise.all([out, quiet].map(find))).toMatchObject([
    { locale: 'de', topics: ['b', 'more'] },
    { topics: ['b'] },
  ]);
  expect((await asDevice('PUT', 'subscribers', { ...quiet, addTopics: ['c'] })).status).toBe(503);
  const both = await stack().call('PATCH', 'users/full-2', { addTopics: ['c'], removeTopics: ['a'] });
  expect([both.status, (await find(viaUser)).topics]).toEqual([503, ['b']]);
  // The app must send its old token again, or the new one would begin without the opt-out.
  const move = await asDevice('PUT', 'subscribers', { ...ios('f7'), previousToken: out.token, optedOut: true });
  expect([move.status, (await find(out)).optedOut]).toEqual([503, true]);
  expect(await find(out)).not.toHaveProperty('userId');
  expect(await Promise.all([quiet, viaUser, gone, erased].map(find))).toMatchObject([
    { optedOut: true },
    { optedOut: true },
    undefined,
    undefined,
  ]);
});

test('an import leaves alone only the keys and topics that a registration set', async () => {
  const device = ios('protected');
  await fromDevice({ ...device, tags: { theme: 'dark', old: null }, addTopics: ['mine'], removeTopics: ['no'] });
  const row = (articles, topics) => ({ ...device, tags: { articles, theme: 'light', old: 1 }, topics });
  for (const articles of [1, 2, 3]) {
    await importRows([row(articles, ['no', `t${articles}`])]);
    const { tags, topics } = await find(device);
    expect([tags, topics.sort()]).toEqual([{ theme: 'dark', articles }, ['mine', `t${articles}`]]);
    await fromDevice({ ...device, tags: { theme: 'dark' } });
  }
  await importRows([row(4, ['no'])], '?overwrite=true');
  expect(await find(device)).toMatchObject({ tags: { articles: 4, theme: 'light', old: 1 }, topics: ['no'] });
});

test.each([
  ['timezone', 'America/Nowhere_Yet', 'Europe/London'],
  ['timezone', 'Etc/Unknown', 'Europe/London'],
  ['timezone', 'EST', '-05:00'],
  ['appVersion', '4.2b3', '4.2'],
  ['appVersion', '2.1_debug', '2.1'],
  ['appVersion', 'debug', '1.0'],
  ['locale', '', 'de'],
  ['locale', 'C', 'de'],
  ['locale', 'fr_FR_a', 'fr'],
  ['quietHours', { from: '25:00' }, false],
  ['topics', ['ok', '', 7], ['ok']],
  ['tags', { ok: 1, list: [] }, { ok: 1 }],
  ['tags', Object.fromEntries(phones(201).map(({ token }) => [token.slice(0, 20), 1])), {}],
  ['optedOut', 'true', true],
  ['previousToken', '', undefined],
  ['provider', 'fcm', undefined],
  ['keys', null, undefined],
  ['topics', Array(1001).fill('ok'), ['ok']],
])('a device is stored despite its %s (case %#), where a server key is refused', async (field, value, stored) => {
  const device = ios(JSON.stringify([field, value]));
  await put({ ...device, timezone: 'Europe/London', appVersion: '1.0', locale: 'de', quietHours: false });
  await fromDevice({ ...device, [field]: value, screen: { width: 1, height: 2 } });
  const found = await find(device);
  expect([found[field], found.screen]).toEqual([stored, { width: 1, height: 2 }]);
  expect((await stack().call('PUT', 'subscribers', { ...device, [field]: value })).status).toBe(400);
});

test('those values are counted with samples, and a bad token or an unknown field is still refused', async () => {
  await fromDevice({ ...ios('screen'), screen: 'big' });
  expect((await ok('GET', 'subscribers/unread')).fields).toContainEqual({
    field: 'screen',
    count: 1,
    samples: ['"big"'],
  });
  for (const body of [null, [], { ...ios('x'), token: 7, locale: 'C' }, { ...ios('x'), locael: 'de' }]) {
    expect((await asDevice('PUT', 'subscribers', body)).status).toBe(400);
  }
});

test("an iPhone's FCM token keeps its case and replaces its android row, and an Expo token is explained", async () => {
  const token = tokenFor('android', 'flutter');
  await put({ platform: 'android', token, topics: ['quiet'], optedOut: true });
  await fromDevice({ platform: 'ios', token });
  const { subscribers } = await ok('GET', `subscribers?token=${token}`);
  expect(subscribers).toMatchObject([{ platform: 'ios', token, provider: 'fcm', topics: ['quiet'], optedOut: true }]);
  const refusal = async (body) => (await stack().call('PUT', 'subscribers', body)).body.detail;
  expect(await refusal({ ...ios('apple'), provider: 'fcm' })).toContain('that is an APNs token');
  for (const platform of ['ios', 'android']) {
    expect(await refusal({ platform, token: 'ExponentPushToken[abc]' })).toContain('Send the native one');
  }
});

test('the public key brings in topics only up to the limit, and deleting frees them', async () => {
  const isOfTopic = (key) => key.includes('junk');
  const junk = phones(
    12,
    (index) => ({ topics: ['quiet', ...Array.from({ length: 40 }, (_, n) => `junk ${index} ${n}`)], optedOut: true }),
    500,
  );
  await Promise.all(junk.map(fromDevice));
  const stored = await Promise.all(junk.map(find));
  expect(stored.every(({ topics }) => topics.includes('quiet'))).toBe(true);
  const kept = stored.flatMap(({ topics }) => topics.filter(isOfTopic)).length;
  expect(kept).toBeGreaterThan(0);
  expect(kept).toBeLessThanOrEqual(3 * 50);
  for (const { token } of junk) await asDevice('DELETE', `subscribers?token=${token}`);
  expect((await subscriberKeys()).filter(isOfTopic)).toEqual([]);
});

test('deleting an unknown token writes nothing lasting, yet keeps it out of an import', async () => {
  const before = await subscriberKeys();
  await asDevice('DELETE', `subscribers?token=${ios('unknown').token}`);
  expect(await subscriberKeys()).toEqual(before);
  expect(await stack().store.redis.ttl('salvo:{control}:withdrawn:news')).toBeGreaterThan(0);
  for (const query of ['?dryRun=true', ''])
    expect(await importRows([ios('unknown')], query)).toMatchObject({ created: 0 });
});

test('made-up locales share one count in a summary', async () => {
  const locales = ['qaa', 'qab-DE', 'de-ZZ', 'de-abcde', 'pt-BR'];
  await stack().register(phones(5, (index) => ({ locale: locales[index - 700], topics: ['babel'] }), 700));
  const report = await ok('GET', `broadcasts/${(await sendTo('babel')).id}/opens`);
  expect(report.locales).toEqual({
    und: expect.objectContaining({ sent: 2 }),
    de: expect.objectContaining({ sent: 2 }),
    'pt-BR': expect.anything(),
  });
});

test('registrations and opens keep the dates, and a dead token is announced and later purged, but not its opt-out', async () => {
  const [reader, dead, optedOut] = [
    ios('seen'),
    ...['d1', 'd2'].map((name) => ({ platform: 'android', token: tokenFor('android', name, 'dead0000') })),
  ];
  for (const device of [reader, dead, optedOut]) await put({ ...device, topics: ['dates'] });
  stack().moveClock(DAY_MS);
  const { id } = await sendTo('dates');
  await ok('PATCH', 'subscribers', { ...optedOut, optedOut: true });
  await asDevice('POST', `broadcasts/${id}/opens`, reader);
  expect(await find(reader)).toMatchObject({
    firstSeenAt: '2027-03-01T00:00:00.000Z',
    lastSeenAt: '2027-03-02T00:00:00.000Z',
  });
  const retired = () => events.flatMap(({ data }) => data.tokens.map(({ token }) => token)).sort();
  await expect.poll(retired).toEqual([dead.token, optedOut.token].sort());

  const purged = (day) =>
    expect.poll(() => stack().store.redis.get('salvo:{control}:walked:news')).toBe(`${Date.parse(day) / DAY_MS} 0`);
  stack().moveClock(180 * DAY_MS);
  await purged('2027-08-29');
  expect(await find(dead)).toMatchObject({ active: false });
  stack().moveClock(DAY_MS);
  await purged('2027-08-30');
  expect(await Promise.all([reader, dead, optedOut].map(find))).toMatchObject([{ active: true }, undefined, undefined]);
  expect(await importRows([dead, optedOut])).toMatchObject({ created: 0 });
  expect([(await put(dead)).optedOut, (await put(optedOut)).optedOut]).toEqual([false, true]);
});
