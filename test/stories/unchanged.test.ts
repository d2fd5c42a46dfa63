// A correction goes only where the text changes, and its story counts each device once.
import { describe, expect, test } from 'vitest';
import { DAY_MS, HOUR_MS, iso } from '../../shared/domain/common/clock.ts';
import { keys } from '../../shared/store/keys.ts';
import { asleep, range, useDesk } from './desk.ts';

const crowdOf = useDesk();
const kinds = (titles: string[]) => [...new Set(titles)].sort();
/** As the panel writes a test: version A is the message itself. */
const trial = (first: string, second: string) => ({
  title: first,
  body: 'Text',
  variants: [{ share: 50 }, { share: 50, title: second }],
});

describe('only what changed', () => {
  test.each(['everyone', 'received'])('a typo in A, and then one in the winner, for %s', async (to) => {
    const { fire, act, rest, titles, trace } = await crowdOf(60);
    const id = await fire({ testPercent: 50, message: trial('Clam', 'Blod') });
    await rest(id);
    const readersOfA = titles().filter((shown) => shown === 'Clam').length;
    const request = { to, message: trial('Calm', 'Blod') };
    expect((await act(id, 'audience', { kind: 'correction', ...request })).count).toBe(readersOfA);
    expect((await act(id, 'audience', { kind: 'correction', to })).count).toBe(titles().filter(Boolean).length);
    const fixed = await act(id, 'correct', request);
    await rest(id);
    expect(kinds(titles())).toEqual(['', 'Blod', 'Clam > Calm']);
    expect((await trace(id, titles().indexOf('Blod'))).outcome).toBe('sent');

    const winner = await act(fixed.id, 'winner', { variant: 'B' });
    await rest(id);
    await act(winner.id, 'correct', { to, message: { title: 'Bold', body: 'Text' } });
    await rest(id);
    expect(kinds(titles())).toEqual(['Blod > Bold', 'Clam > Calm']);
  });

  test('a typo in a translation, also for a reader who has left that language', async () => {
    const { fire, act, rest, titles, update } = await crowdOf(3, (index) => ({ locale: index ? 'de-AT' : 'en' }));
    const id = await fire({ message: { title: 'Goal', locales: { de: { title: 'Tro' } } } });
    await rest(id);
    await update(2, { locale: 'en' });
    await act(id, 'correct', { to: 'everyone', message: { title: 'Goal', locales: { de: { title: 'Tor' } } } });
    await rest(id);
    expect(titles()).toEqual(['Goal', 'Tro > Tor', 'Tro > Goal']);
  });

  test('after an edit, only those who got the text from before it', async () => {
    const { fire, act, pass, rest, titles, update, wallTime } = await crowdOf(2);
    await update(1, asleep(wallTime));
    const id = await fire();
    await rest(id);
    await act(id, 'correct', { to: 'waiting', message: { title: 'Fixed' } });
    await pass(id, 3 * HOUR_MS);
    await act(id, 'correct', { to: 'everyone', message: { title: 'Fixed' } });
    await rest(id);
    expect(titles()).toEqual(['Typo > Fixed', 'Fixed']);
  });

  test('after an edit whose earlier text was not kept, as by 0.1.0', async () => {
    const { stack, fire, act, rest, titles, update, wallTime } = await crowdOf(2);
    await update(1, asleep(wallTime));
    const id = await fire();
    await rest(id);
    await act(id, 'edit', { message: { title: 'Fixed' } });
    expect(await stack.store.redis.hdel(keys.broadcast('news', id), 'text:0')).toBe(1);
    await act(id, 'correct', { to: 'received', message: { title: 'Fixed' } });
    await rest(id);
    expect(titles()).toEqual(['Typo > Fixed', '']);
  });

  test('a reader outside the rates, whom a filter has since given another variant', async () => {
    const { fire, act, rest, titles, update, topic } = await crowdOf(1, () => ({ locale: 'de' }));
    const messageWith = (title: string) => ({
      title: 'Hello',
      variants: [
        { when: { topics: ['fans'] }, title: 'Fan' },
        { share: 50, title, locales: { de: { title } } },
        { share: 50, title },
      ],
    });
    const id = await fire({ message: messageWith('Typo') });
    await rest(id);
    await update(0, { topics: [topic, 'fans'] });
    await act(id, 'correct', { to: 'received', message: messageWith('Fixed') });
    await rest(id);
    expect(titles()).toEqual(['Typo > Fan']);
  });

  test('a return to the first text is a change, and a repeat of the last is none', async () => {
    const { fire, act, rest, titles } = await crowdOf(1);
    let id = await fire();
    let story = await rest(id);
    for (const title of ['Fixed', 'Typo', 'Typo']) {
      ({ id } = await act(id, 'correct', { to: 'everyone', message: { title } }));
      story = await rest(id);
    }
    expect(titles()).toEqual(['Typo > Fixed > Typo']);
    expect(story.at(-1).result.summary).toContain("No reader's text has changed");
  });
});

test("a test's rates and the daily totals count each device once, on the day of its first push", async () => {
  const { stack, fire, act, pass, rest, titles, tokens, update, wallTime } = await crowdOf(80);
  // The days of the tests before this one are left behind.
  stack.moveClock(`${iso(stack.store.clock.now() + DAY_MS).slice(0, 10)}T23:00:00Z`);
  const from = wallTime(0).slice(0, 10);
  for (const index of range(0, 20)) await update(index, asleep(wallTime));
  const open = (id: string, readers: number[]) =>
    Promise.all(readers.map((index) => act(id, 'opens', { platform: 'ios', token: tokens[index] })));
  const having = (shown: string) => range(0, 80).filter((index) => titles()[index] === shown);
  const ratesOf = async (id: string) => (await stack.call('GET', `broadcasts/${id}/opens`)).body;
  const days = async () =>
    (await stack.call('GET', `stats?from=${from}`)).body.days.map(({ sent, opened }) => ({ sent, opened }));

  const id = await fire({ testPercent: 60, message: trial('Clam', 'Bold') });
  await pass(id, 1.5 * HOUR_MS);
  const [firstOfA, firstOfB] = [having('Clam'), having('Bold')];
  await open(id, [firstOfA[0], firstOfB[0]]);
  const fixed = await act(id, 'correct', { to: 'everyone', message: trial('Calm', 'Bold') });
  await pass(id, HOUR_MS);
  const [lateOfA, allOfB] = [having('Calm'), having('Bold')];
  await Promise.all([open(fixed.id, [...firstOfA.slice(0, 3), lateOfA[0]]), open(id, [firstOfA[1]])]);

  const variants = { A: { sent: firstOfA.length + lateOfA.length, opened: 4 }, B: { sent: allOfB.length, opened: 1 } };
  expect([await ratesOf(id), await ratesOf(fixed.id)]).toMatchObject([
    { variants, total: { opened: 3 } },
    { variants, total: { opened: 4 } },
  ]);
  const sentFirst = firstOfA.length + firstOfB.length;
  expect(await days()).toEqual([
    { sent: sentFirst, opened: 4 },
    { sent: variants.A.sent + variants.B.sent - sentFirst, opened: 1 },
  ]);

  // The winner's readers are no part of the test, whichever push they open.
  const winner = await act(fixed.id, 'winner', { variant: 'B' });
  await rest(id);
  const ofWinner = having('Bold').find((index) => !allOfB.includes(index));
  const last = await act(winner.id, 'correct', { to: 'received', message: { title: 'Bolder', body: 'Text' } });
  await rest(id);
  await open(last.id, [ofWinner, firstOfB[1]]);
  expect((await ratesOf(last.id)).variants).toMatchObject({ ...variants, B: { ...variants.B, opened: 2 } });
  expect(await days()).toEqual([
    { sent: sentFirst, opened: 5 },
    { sent: 80 - sentFirst, opened: 2 },
  ]);
});

test('no new text is taken while a raw override holds the old one', async () => {
  const { fire, act, call, rest, stack, topic, update, wallTime, arrivals } = await crowdOf(2);
  await update(1, asleep(wallTime));
  const message = (body: string, raw = 'It ends 2-1.') => ({
    body,
    apns: { payload: { aps: { alert: { body: raw } } } },
  });
  const id = await fire({ message: message('It ends 2-1.') });
  await rest(id);
  const stale = message('It ends 2-2.');
  const replies = await Promise.all([
    ...['everyone', 'received', 'waiting'].map((to) => call(id, 'correct', { to, message: stale })),
    call(id, 'edit', { message: stale }),
    call(id, 'audience', { kind: 'correction', to: 'everyone', message: stale }),
    stack.call('POST', 'broadcasts', { replaces: id, audience: { topics: [topic] }, message: stale }),
  ]);
  for (const { status, body } of replies) {
    expect([status, body.detail]).toEqual([
      400,
      expect.stringMatching(/^message.apns.payload.aps.alert.body: .* old body/),
    ]);
  }
  await act(id, 'correct', { to: 'received', message: message('It ends 2-2.', 'It ends 2-2.') });
  await rest(id);
  expect(arrivals(0).map(({ body }) => body.aps.alert.body)).toEqual(['It ends 2-1.', 'It ends 2-2.']);
});
