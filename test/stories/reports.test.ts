// What statuses, traces, rehearsals, opens and the history say.
import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../shared/domain/common/clock.ts';
import { linkProblem } from '../../shared/domain/common/link.ts';
import { countsOf } from '../../shared/domain/packed/ledger.ts';
import { resultOf } from '../../shared/domain/reports/result.ts';
import { eraseFromUserLists } from '../../shared/store/audiences/user-lists.ts';
import { FORMAT_1, useUpgradedStack } from '../support/format-1.ts';
import { tokenFor } from '../support/stack.ts';
import { asleep, range, useDesk } from './desk.ts';

const crowdOf = useDesk();

test('a local time counts down to its first reader, and a rehearsal says who gets it at once or too late', async () => {
  const { stack, fire, act, topic, wallTime } = await crowdOf(120, (index) => ({
    timezone: index < 20 ? '+02:00' : 'UTC',
  }));
  const id = await fire({ localTime: wallTime(20) });
  expect((await act(id, 'cancel')).firstDueAt).toBe(`${wallTime(18)}:00.000Z`);
  const rehearse = async (timing) =>
    (await stack.call('POST', 'audience', { audience: { topics: [topic] }, ...timing })).body;
  expect(await rehearse({ ratePerSecond: 1, ttlSeconds: 90 })).toMatchObject({
    count: 120,
    expected: 90,
    outOfTime: 30,
  });
  const localTime = wallTime(1.5);
  expect(await rehearse({ localTime, undoSeconds: 10 })).toMatchObject({
    atOnce: 20,
    expected: 120,
    lastAt: `${localTime}:00.000Z`,
  });
});

test('an open counts under what was sent, and readers whose translation one variant lacks are left out', async () => {
  const { stack, fire, act, rest, update, tokens, wallTime } = await crowdOf(41, (index) => ({
    locale: index < 20 ? 'de' : 'en',
  }));
  await update(40, asleep(wallTime));
  const message = {
    title: 'Calm',
    locales: { de: { title: 'Ruhig' } },
    variants: [{ name: 'B', share: 50, title: 'Bold' }],
  };
  const id = await fire({ message });
  await rest(id);
  await act(id, 'edit', { message: { title: 'Plain' } });
  for (const index of range(0, 40)) {
    await update(index, { locale: 'fr' });
    await act(id, 'opens', { platform: 'ios', token: tokens[index] });
  }
  const { locales, variants, untested } = (await stack.call('GET', `broadcasts/${id}/opens`)).body;
  expect(locales).toEqual({ de: untested, en: untested });
  expect([untested.opened, variants.B.rate, variants.default.rate, variants.B.sent + variants.default.sent]).toEqual([
    20, 1, 1, 20,
  ]);
  await act(id, 'cancel');
});

test('a trace allows for a late joiner, a pause and a new token, and gives an editor no whole token', async () => {
  const { stack, fire, act, rest, pass, update, trace, tokens, topic, wallTime } = await crowdOf(40, (index) => ({
    userId: `traced-${index}`,
  }));
  await update(0, { topics: [] });
  await update(1, asleep(wallTime));
  const dead = { platform: 'ios', token: tokenFor('ios', 'dead', 'dead0000'), topics: [topic] };
  await stack.register([dead]);
  const slow = await fire({ ratePerSecond: 0.2 });
  await stack.until(slow, ({ counts }) => counts.matched === 40);
  await act(slow, 'pause');
  await update(0, { topics: [topic] });
  await pass(slow, 3 * HOUR_MS);
  expect((await trace(slow, 0)).outcome).toBe('unknown');
  expect(await trace(slow, 1)).toEqual(
    expect.objectContaining({ outcome: 'pending', detail: expect.stringContaining('paused') }),
  );
  expect((await trace(slow, 1)).until).toBeUndefined();
  const others = await Promise.all(range(2, 40).map(async (index) => (await trace(slow, index)).outcome));
  expect(others.filter((outcome) => outcome !== 'sent' && outcome !== 'pending')).toEqual([]);
  await act(slow, 'cancel');

  const id = await fire();
  await rest(id);
  const fresh = tokenFor('ios', 'fresh');
  expect((await stack.call('PUT', 'subscribers', { ...dead, token: fresh, previousToken: dead.token })).status).toBe(
    200,
  );
  const [renewed] = (await stack.call('GET', `broadcasts/${id}/trace?token=${fresh}`)).body.devices;
  expect([renewed.outcome, renewed.detail, renewed.advice]).toEqual([
    'invalid',
    expect.stringContaining('reached again'),
    undefined,
  ]);
  const { key } = (await stack.call('POST', '/v1/keys', { name: 'Desk', role: 'editor' })).body;
  const seen = await stack.call('GET', `broadcasts/${id}/trace?userId=traced-2`, undefined, {
    authorization: `Bearer ${key}`,
  });
  expect(seen.body.devices[0].token).toBe(`…${tokens[2].slice(-8)}`);
});

test('the history is searched without accents, through translations, topics and links, by label and by date', async () => {
  const { stack, fire, act, pass, topic, wallTime } = await crowdOf(1);
  const message = { title: 'Café opens', url: ' https://example.com/espresso\n', locales: { de: { title: 'Straße' } } };
  const first = await fire({ message, label: 'Morning Brief' });
  const firstDay = wallTime(0).slice(0, 10);
  await pass(first, DAY_MS);
  const second = await fire({ label: 'Morning' });
  const found = async (query: string) =>
    (await stack.call('GET', `broadcasts?${query}`)).body.broadcasts.map(({ id }) => id);
  for (const query of [
    'search=CAFE',
    'search=strasse',
    'search=espresso',
    'label=morning+brief',
    `search=${topic}&to=${firstDay}`,
  ]) {
    expect(await found(query), query).toEqual([first]);
  }
  for (const query of ['label=Morning', `from=${wallTime(0).slice(0, 10)}`])
    expect(await found(query)).toEqual([second]);
  expect((await act(first, 'edit', { label: 'Evening' })).message.url).toBe('https://example.com/espresso');
  expect([await found('label=evening'), await found('label=morning+brief')]).toEqual([[first], []]);
  expect((await stack.call('GET', 'broadcasts?from=yesterday')).body.detail).toMatch(/from: write a date/);
});

test('user ids are stored apart: no status has them, they can be used again, erased, and go with their story', async () => {
  const { stack, fire, act, rest, titles } = await crowdOf(3, (index) => ({ userId: `listed-${index}` }));
  const userIds = ['listed-0', 'listed-1', ...range(0, 9000).map((index) => `listed-far-${index}`)];
  const variants = [{ when: { userIds: ['listed-1'] }, title: 'Special' }];
  const id = await fire({ audience: { userIds }, message: { title: 'Plain', variants } });
  const [status] = await rest(id);
  expect(status.audience).toEqual({ userList: { id: expect.any(String), count: 9002 } });
  expect(
    JSON.stringify([status, await stack.store.redis.hgetall(`salvo:{control}:broadcast:news:${id}`)]),
  ).not.toContain('listed-');
  const again = await fire({ audience: status.audience, message: status.message });
  await rest(again);
  expect(titles()).toEqual(['Plain > Plain', 'Special > Special', '']);

  expect(await eraseFromUserLists(stack.store, 'news', 'listed-1')).toBe(2);
  await act(id, 'correct', { message: { title: 'Fixed' }, to: 'everyone' });
  await rest(id);
  expect(titles()).toEqual(['Plain > Plain > Fixed', 'Special > Special', '']);
  stack.moveClock(91 * DAY_MS);
  await expect.poll(() => stack.store.redis.keys('*:user-list*')).toEqual([]);
  expect((await stack.call('POST', 'audience', { audience: status.audience })).body.detail).toMatch(/^userList: /);
});

test('links with slips are refused, and paths and the schemes of apps are not', () => {
  const slips = [
    'htps://a.com',
    'ttps://a.com',
    'httpss://a.com',
    'https://https://a.com',
    'https://https//a.com',
    'https:a.com',
  ];
  const more = ['https:/a.com', 'Story: https://a.com', 'https://a.com/a b', 'a.com/story', ' javascript:alert(1)', ''];
  expect([...slips, ...more].filter((link) => !linkProblem(link))).toEqual([]);
  const good = [
    'https://a.com/?next=https://b.com',
    'HTTP://a.com',
    '/story/1',
    'news://story/1',
    'mailto:a@b.com',
    'ht://story',
  ];
  expect(good.filter((link) => linkProblem(link))).toEqual([]);
});

test.each([
  ['done', { sent: 2900, invalid: 40 }, 'delivered'],
  ['done', { sent: 27, expired: 2913 }, 'partial'],
  ['done', { sent: 27, skipped: 2913 }, 'partial'],
  ['done', { invalid: 2940 }, 'undelivered'],
  ['cancelled', { sent: 1, cancelled: 2939 }, 'stopped'],
] as const)('a broadcast that is %s with %o is %s', (end, ledger, verdict) => {
  expect(resultOf(end, countsOf({ matched: 2940, ...ledger })).verdict).toBe(verdict);
});

test("0.1.0's corrections and winners become stories that can be carried on", async () => {
  const stack = await useUpgradedStack();
  const { ids } = FORMAT_1;
  expect(await stack.status(ids.correction)).toMatchObject({ origin: { kind: 'correction', id: ids.corrected } });
  expect(await stack.status(ids.winner)).toMatchObject({ origin: { kind: 'winner', id: ids.test, variant: 'B' } });
  expect((await stack.status(ids.toUsers)).audience.userList.count).toBe(3);
  expect((await stack.call('GET', 'broadcasts?search=golo')).body.broadcasts).toMatchObject([{ id: ids.deferred }]);
  expect((await stack.call('POST', `broadcasts/${ids.test}/winner`, { variant: 'B' })).body.id).toBe(ids.winner);
  const correction = { message: { title: 'Bolder', body: 'Mended' }, to: 'everyone' };
  const { id } = (await stack.call('POST', `broadcasts/${ids.winner}/correct`, correction)).body;
  expect((await stack.finished(id)).counts.sent).toBe(60);
  expect((await stack.status(ids.winner)).result.verdict).toBe('replaced');
});

test('a trace answers for the whole story, and for the reader as they are now', async () => {
  const { fire, act, rest, pass, update, trace, wallTime } = await crowdOf(3);
  for (const sleeper of [1, 2]) await update(sleeper, asleep(wallTime));
  const id = await fire();
  await rest(id);
  const { id: correction } = await act(id, 'correct', { message: { title: 'Fixed' }, to: 'everyone' });
  await update(2, { optedOut: true });
  await rest(id);
  expect(await trace(id, 1)).toMatchObject({ outcome: 'deferred', until: expect.any(String), broadcast: correction });
  await update(1, { optedOut: true });
  expect(await trace(correction, 1)).toMatchObject({ outcome: 'unmatched', reason: 'optedOut' });
  expect((await trace(id, 1)).outcome).toBe('cancelled');
  await update(1, { optedOut: false });
  await pass(id, 3 * HOUR_MS);
  expect(await trace(id, 1)).toMatchObject({ outcome: 'sent', broadcast: correction });
  expect((await trace(id, 0)).broadcast).toBeUndefined();
});

test('a trace of a test says that a sleeper waits for its winner', async () => {
  const { stack, fire, act, rest, update, trace, wallTime } = await crowdOf(12);
  for (const index of range(0, 12)) await update(index, asleep(wallTime));
  const variants = ['A', 'B'].map((title) => ({ share: 50, title }));
  const id = await fire({ testPercent: 10, message: { title: 'Test', variants } });
  await rest(id);
  const { id: winner } = await act(id, 'winner', { variant: 'A' });
  await rest(id);
  const traces = await Promise.all(range(0, 12).map((index) => trace(id, index)));
  expect(traces.map(({ outcome }) => outcome)).toEqual(Array(12).fill('deferred'));
  const { counts } = await stack.status(winner);
  expect(traces.filter(({ broadcast }) => broadcast === winner)).toHaveLength(counts.deferred);
});
