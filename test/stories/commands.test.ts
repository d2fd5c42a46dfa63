import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { broadcastOf } from '../../services/cli/client/broadcast-options.ts';
import { runSalvo, useFolder } from '../support/process.ts';
import { ADMIN_KEY } from '../support/stack.ts';
import { asleep, useDesk } from './desk.ts';

const crowdOf = useDesk();

function commandsOf(stack) {
  const salvo = (...args: string[]) => runSalvo(args, { env: { SALVO_URL: stack.url, SALVO_KEY: ADMIN_KEY } });
  return { salvo, json: async (...args: string[]) => JSON.parse((await salvo(...args, '--json')).stdout) };
}

test("flags keep a file's tags and excluded topics, and add no timing of their own", async () => {
  const file = join(await useFolder(), 'broadcast.json');
  const audience = { tags: { plan: ['pro', 'team'], city: 'Oslo' }, excludeTopics: ['muted'] };
  writeFileSync(file, JSON.stringify({ audience, message: { title: 'Hi' } }));
  expect(await broadcastOf(file, { tag: { a: ['b'], plan: ['pro', 'free'] }, excludeTopic: ['staff'] })).toEqual({
    audience: { tags: { plan: ['pro'], city: 'Oslo', a: ['b'] }, excludeTopics: ['muted', 'staff'] },
    message: { title: 'Hi' },
  });
  await expect(broadcastOf(file, { tag: { city: ['Rome'] } })).rejects.toThrow('nobody would match both');
});

test('a test is rescheduled, won and corrected from the command line', async () => {
  const { stack, fire, rest, titles, wallTime } = await crowdOf(60);
  const { salvo, json } = commandsOf(stack);
  const variants = [{ share: 50 }, { share: 50, title: 'Bold' }];
  const id = await fire({
    testPercent: 50,
    message: { title: 'Calm', body: 'Text', variants },
    sendAt: `${wallTime(5)}Z`,
  });
  expect((await json('reschedule', id, '--now')).revision).toBe(1);
  await rest(id);
  const winner = await json('winner', id, 'B', '--yes');
  const [refused, preview] = await Promise.all([
    salvo('correct', id, '--to', 'everyone', '--title', 'Fixed', '--yes'),
    json('correct', winner.id, '--to', 'received', '--title', 'Fixed', '--dry-run'),
  ]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('a variant has its own') });
  const { stdout } = await salvo('correct', winner.id, '--to', 'received', '--title', 'Fixed', '--yes');
  expect(stdout).toContain(`It is a correction of ${winner.id}.\nIt was sent to ${preview.count} of ${preview.count}.`);
  expect([...new Set(titles())].sort()).toEqual(['Bold > Fixed', 'Calm']);
});

test('a flag does not correct a text that a translation or an override would send again as it was', async () => {
  const { stack, fire, rest } = await crowdOf(2);
  const { salvo } = commandsOf(stack);
  const id = await fire({
    message: {
      title: 'Final',
      body: '2-1',
      locales: { de: { body: '2:1' } },
      url: 'https://example.com/a',
      apns: { payload: { link: 'https://example.com/a' } },
    },
  });
  await rest(id);
  const [refused, overridden] = await Promise.all([
    salvo('correct', id, '--to', 'everyone', '--body', '2-2', '--yes'),
    salvo('correct', id, '--to', 'waiting', '--url', 'https://example.com/b', '--dry-run'),
  ]);
  expect(overridden).toMatchObject({ code: 2, stderr: expect.stringContaining('message.apns.payload.link') });
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('--body: a translation has its own') });
  expect((await salvo('correct', id, '--to', 'everyone', '--title', 'Full time', '--yes')).code).toBe(0);
});

test('a broadcast is paused, resumed, found by its label and sent to those who missed it', async () => {
  const { stack, fire, act, pass, titles, update, wallTime } = await crowdOf(2);
  const { json } = commandsOf(stack);
  await update(1, asleep(wallTime));
  const id = await fire({ label: 'Late edition' });
  await pass(id, 0);
  expect([(await json('pause', id)).state, (await json('resume', id)).state]).toEqual(['paused', 'waiting']);
  expect((await json('status', '--label', 'late edition')).broadcasts).toMatchObject([{ id }]);
  await act(id, 'cancel');
  await pass(id, 3 * 3_600_000);
  expect((await json('resend', id, '--yes')).counts.sent).toBe(1);
  expect(titles()).toEqual(['Typo', 'Typo']);
});
