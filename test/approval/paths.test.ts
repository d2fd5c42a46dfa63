// Each way in which an editor's text could reach more than the threshold.
import { once } from 'node:events';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../shared/domain/common/clock.ts';
import { asleep, range } from '../stories/desk.ts';
import { runSalvo } from '../support/process.ts';
import { createReceiver } from '../support/receiver.ts';
import { ABOVE, useNewsroom } from './newsroom.ts';

const notices = [];
const chat = createReceiver((body, response) => {
  notices.push(JSON.parse(body));
  response.end();
});
beforeAll(() => once(chat.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void chat.close());

const crowdOf = useNewsroom(() => ({
  approval: { above: ABOVE, panelUrl: 'https://push.test' },
  webhooks: [
    { url: `http://127.0.0.1:${chat.address().port}`, secret: `whsec_${'A'.repeat(32)}`, events: ['broadcast.review'] },
  ],
}));
const TWO = { message: { title: 'Two' } };
const VARIANTS = { variants: ['A', 'B'].map((title) => ({ share: 50, title })) };

test('the threshold itself goes out, and one more waits for someone who wrote no part of that revision', async () => {
  const { stack, fire, act, tryTo, call, rest, got, update, topic } = await crowdOf(ABOVE + 1);
  await update(0, { topics: [] });
  expect(await rest((await fire('ann', TWO)).id)).toMatchObject([{ state: 'done', counts: { sent: ABOVE } }]);
  await update(0, { topics: [topic] });

  const { id, state, actions } = await fire('ann');
  expect([state, actions[0]]).toEqual(['review', 'approve']);
  expect((await call('bob', 'GET', `broadcasts/${id}/reach`)).body).toEqual({ count: ABOVE + 1 });
  expect((await call('viewer', 'GET', 'reviews')).body.broadcasts).toMatchObject([{ id }]);
  await act('bob', 'edit', id, { message: { title: 'Edited' } });
  for (const who of ['ann', 'bob', 'cms', 'viewer']) {
    expect((await tryTo(who, 'approve', id, { revision: 1 })).status, who).toBe(403);
  }
  expect((await tryTo('cat', 'approve', id, { revision: 0 })).status).toBe(409);
  expect((await tryTo('cat', 'approve', id, {})).status).toBe(400);
  await rest(id);
  expect(got('Edited')).toBe(0);

  await Promise.all(range(0, 2).map(() => act('cat', 'approve', id, { revision: 1 })));
  expect(await rest(id)).toMatchObject([{ state: 'done', review: { approvedBy: 'cat' } }]);
  expect([got('One'), got('Edited')]).toEqual([0, ABOVE + 1]);
  expect((await call('cat', 'GET', 'reviews')).body.broadcasts).toEqual([]);
  const { entries } = (await stack.call('GET', '/v1/audit')).body;
  expect(entries.filter(({ action }) => action === 'broadcast.approve')).toMatchObject([{ actor: 'cat', target: id }]);
});

test('every edit but that of the label takes the approval away, and a smaller audience needs none', async () => {
  const { fire, act, approve, topic, wallTime } = await crowdOf(9, (index) => ({ locale: index < 2 ? 'de' : 'en' }));
  const { id } = await fire('ann', { sendAt: `${wallTime(5)}Z` });
  for (const change of [
    TWO,
    { sendAt: `${wallTime(6)}Z` },
    { quietHours: 'ignore' },
    { audience: { topics: [topic, 'x'] } },
  ]) {
    await approve('bob', id);
    expect((await act('bob', 'edit', id, { label: 'Morning' })).state).toBe('scheduled');
    expect((await act('ann', 'edit', id, change)).state).toBe('review');
  }
  const smaller = await act('ann', 'edit', id, { audience: { topics: [topic], locales: ['de'] } });
  expect([smaller.state, smaller.review]).toEqual(['scheduled', undefined]);
  expect((await act('cms', 'edit', id, { audience: { topics: [topic] } })).state).toBe('review');
  expect((await act('ann', 'cancel', id)).state).toBe('cancelled');
});

test.each([
  ['edit', TWO],
  ['correct', { ...TWO, to: 'waiting' }],
  ['correct', { ...TWO, to: 'waiting', undoSeconds: 5 }],
])("an editor's %s of a server key's text in mid-send holds the rest: %j", async (verb, body) => {
  const { wallTime } = await crowdOf(0);
  const { fire, act, approve, rest, pass, got } = await crowdOf(9, (index) => (index < 3 ? asleep(wallTime) : {}));
  const { id } = await fire('cms');
  await rest(id);
  const changed = await act('ann', verb, id, body);
  expect(changed.state).toBe('review');
  await pass(id, 3 * HOUR_MS);
  expect([got('One'), got('Two')]).toEqual([6, 0]);
  await approve('bob', changed.id);
  await expect.poll(() => [got('One'), got('Two')]).toEqual([6, 3]);
});

test('pause and resume neither wait for a review nor end it, and an approval does not end a pause', async () => {
  const { fire, act, approve, rest, got } = await crowdOf(9);
  const { id } = await fire('ann');
  await act('ann', 'pause', id);
  expect((await act('ann', 'resume', id)).state).toBe('review');
  await act('ann', 'pause', id);
  expect((await approve('bob', id)).state).toBe('paused');
  await rest(id);
  expect(got('One')).toBe(0);
  await act('ann', 'resume', id);
  await expect.poll(() => got('One')).toBe(9);
});

test("a correction waits, and a server key's is exempt only with its own words", async () => {
  const { fire, act, tryTo, approve, rest, got } = await crowdOf(9);
  const { id } = await fire('ann');
  await approve('bob', id);
  await rest(id);
  const corrections = [
    () => act('cat', 'correct', id, { ...TWO, to: 'everyone' }),
    () => act('cat', 'correct', id, { ...TWO, to: 'received' }),
    () => fire('cat', { ...TWO, replaces: id }),
    () => act('cms', 'correct', id, { message: { title: 'One', body: 'More' }, to: 'everyone' }),
  ];
  for (const correct of corrections) {
    const correction = await correct();
    expect(correction.state).toBe('review');
    expect((await tryTo('ann', 'approve', correction.id, { revision: 0 })).status).toBe(403);
    await act('ann', 'cancel', correction.id);
  }
  await act('cms', 'correct', id, { message: { title: 'Own' }, to: 'everyone' });
  await rest(id);
  expect([got('One'), got('Two'), got('Own')]).toEqual([9, 0, 9]);
});

test('a winner counts together with its test, whoever fires it', async () => {
  const { fire, act, approve, rest, titles } = await crowdOf(ABOVE + 1);
  const { id, state } = await fire('ann', { testPercent: 30, message: VARIANTS });
  if (state === 'review') await approve('bob', id);
  await rest(id);
  const byServer = await act('cms', 'winner', id, { variant: 'B' });
  expect(byServer.state).toBe('review');
  await act('ann', 'cancel', byServer.id);
  const winner = await act('ann', 'winner', id, { variant: 'B' });
  expect(winner.state).toBe('review');
  await approve('bob', winner.id);
  await rest(id);
  expect(titles().filter(Boolean)).toHaveLength(ABOVE + 1);
});

test('a resend to many waits', async () => {
  const { wallTime } = await crowdOf(0);
  const { stack, fire, act, rest } = await crowdOf(9, () => asleep(wallTime));
  const { id } = await fire('cms');
  await rest(id);
  await act('ann', 'cancel', id);
  await stack.finished(id);
  expect((await act('ann', 'resend', id, TWO)).state).toBe('review');
});

/** Nine phones, of which three are in the audience until `grow` is called. */
async function smallCrowd(fields = {}) {
  const crowd = await crowdOf(9, (index) => ({ ...fields, ...(index >= 3 && { topics: [] }) }));
  const grow = () => Promise.all(range(3, 9).map((index) => crowd.update(index, { topics: [crowd.topic] })));
  return { ...crowd, grow };
}

test('an audience that has grown by the start waits, and nothing has left', async () => {
  const { stack, fire, grow, pass, got, approve, wallTime } = await smallCrowd();
  const { id, state } = await fire('ann', { sendAt: `${wallTime(1)}Z` });
  expect(state).toBe('scheduled');
  await grow();
  expect(await pass(id, 2 * HOUR_MS)).toMatchObject([{ state: 'review', counts: { matched: 0 } }]);
  await approve('bob', id);
  await stack.finished(id);
  expect(got('One')).toBe(9);
});

test('so does one that grows while the whole app is paused, after its start', async () => {
  const { stack, fire, grow, got, approve } = await smallCrowd();
  await stack.call('POST', 'pause');
  const { id } = await fire('ann');
  await grow();
  await stack.call('POST', 'resume');
  await stack.until(id, ({ state }) => state === 'review');
  expect(got('One')).toBeLessThanOrEqual(ABOVE);
  await approve('bob', id);
  expect((await stack.finished(id)).counts).toMatchObject({ matched: 9, sent: 9 });
});

test('a request that nobody answers ends when its pushes would expire', async () => {
  const { stack, fire, tryTo, pass, got } = await crowdOf(9);
  const { id } = await fire('ann');
  await pass(id, DAY_MS);
  expect((await tryTo('bob', 'approve', id, { revision: 0 })).status).toBe(409);
  expect([(await stack.finished(id)).state, got('One')]).toEqual(['cancelled', 0]);
});

test("an editor's personal pushes and test sends stop at the threshold", async () => {
  const { call, tokens } = await crowdOf(ABOVE + 1, () => ({ userId: 'many-phones' }));
  const pushes = [{ userId: 'many-phones', ...TWO }];
  const refused = await call('ann', 'POST', 'pushes', { pushes });
  expect([refused.status, refused.body.detail]).toEqual([403, expect.stringContaining('6 devices')]);
  expect((await call('ann', 'POST', 'test-sends', { tokens, ...TWO })).status).toBe(403);
  expect((await call('ann', 'POST', 'test-sends', { tokens: tokens.slice(1), ...TWO })).status).toBe(202);
  expect((await call('cms', 'POST', 'pushes', { pushes })).status).toBe(202);
});

test('a chat channel hears once of each revision, in text that mentions nobody', async () => {
  const { fire, act } = await crowdOf(9);
  const { id } = await fire('ann', { message: { title: '<!channel> Q&A' } });
  const heard = () => notices.filter(({ data }) => data.id === id);
  await expect.poll(heard).toHaveLength(1);
  expect(heard()[0].text).toBe(
    `A push for news by ann waits for approval: “&lt;!channel&gt; Q&amp;A”\nhttps://push.test/#/news/history/${id}`,
  );
  await act('ann', 'pause', id);
  await act('bob', 'edit', id, TWO);
  await expect.poll(() => heard().map(({ data }) => data.authors)).toEqual([['ann'], ['ann', 'bob']]);
});

test('a local-time audience that grows after the start is held before it passes the threshold', async () => {
  const { stack, fire, grow, pass, got, approve, wallTime } = await smallCrowd({ timezone: '-05:00' });
  const { id, state } = await fire('ann', { localTime: wallTime(0) });
  expect(state).not.toBe('review');
  await pass(id, 0);
  await grow();
  await pass(id, 6 * HOUR_MS);
  await stack.until(id, ({ state }) => state === 'review');
  expect(got('One')).toBeLessThanOrEqual(ABOVE);
  await approve('bob', id);
  expect((await stack.finished(id)).counts).toMatchObject({ matched: 9, sent: 9 });
});

test("an occurrence of an editor's schedule waits, and again when the schedule's text changes", async () => {
  const { stack, call, accepted, request, approve, pass, got, wallTime } = await crowdOf(9);
  const [hour, minute] = wallTime(0.5).slice(11).split(':').map(Number);
  const save = (who: string, more = {}) =>
    accepted(
      call(who, 'PUT', 'schedules/daily', {
        cron: `${minute} ${hour} * * *`,
        timezone: 'UTC',
        broadcast: { ...request, ...more },
      }),
    );
  await save('ann');
  const waiting = async () =>
    (await call('bob', 'GET', 'reviews')).body.broadcasts.find(({ label }) => label === 'daily');
  await expect.poll(waiting).toBeDefined();
  const { id } = await waiting();
  expect((await approve('bob', id)).state).toBe('scheduled');
  await save('cat', TWO);
  expect(await pass(id, HOUR_MS)).toMatchObject([{ state: 'review', counts: { sent: 0 } }]);
  await approve('bob', id);
  await stack.finished(id);
  expect([got('One'), got('Two')]).toEqual([0, 9]);
  await call('ann', 'DELETE', 'schedules/daily');
});

test('a request is listed and approved, and a draft saved and fired, from the command line', async () => {
  const { stack, topic, got, keyOf } = await crowdOf(9);
  const salvo = (who: string, ...args: string[]) =>
    runSalvo(args, { env: { SALVO_URL: stack.url, SALVO_KEY: keyOf(who) } });
  await salvo('cms', 'drafts', 'save', 'late-news', '--title', 'One', '--topic', topic);
  const fired = await salvo('ann', 'drafts', 'fire', 'late-news', '--yes', '--json');
  const { id, state } = JSON.parse(fired.stdout);
  expect([fired.code, state]).toEqual([0, 'review']);
  const [listed, unasked] = await Promise.all([salvo('bob', 'approve'), salvo('bob', 'approve', id)]);
  expect(listed.stdout).toContain(id);
  expect(unasked).toMatchObject({ code: 2, stderr: expect.stringContaining('Add --revision 0') });
  expect((await salvo('bob', 'approve', id, '--revision', '0')).stdout).toContain('Approved by bob.');
  await stack.finished(id);
  expect(got('One')).toBe(9);
});
