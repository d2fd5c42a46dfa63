import { expect, test } from 'vitest';
import { ios, useReaders } from './support.ts';

const { stack, ok, put, everything } = useReaders();

test("erasure removes the text of a user's personal pushes, on any device, and leaves the others to be sent", async () => {
  const [own, shared, other] = ['own', 'shared', 'other'].map(ios);
  await Promise.all([
    put({ ...own, userId: 'ann' }),
    put({ ...shared, userId: 'ann' }),
    put({ ...other, userId: 'bob' }),
  ]);
  await ok('POST', 'pause');
  const push = (to, title) => ({ ...to, message: { title } });
  const mixed = [
    push({ userId: 'ann' }, 'secret-1'),
    push({ token: own.token }, 'secret-2'),
    push({ userId: 'bob' }, 'kept'),
  ];
  const { id } = await ok('POST', 'pushes', { pushes: mixed });
  await put({ ...own, userId: null });
  await ok('POST', 'pushes', { pushes: [push({ userId: 'ann' }, 'secret-3')] });
  await put({ ...shared, userId: 'bob' });
  expect(new Set((await everything()).match(/secret-\d/g)).size).toBe(3);

  await ok('DELETE', 'users/ann');
  expect(await everything()).not.toContain('secret-');
  await ok('POST', 'resume');
  await expect.poll(async () => (await ok('GET', `pushes/${id}`)).counts).toMatchObject({ sent: 1, skipped: 3 });
  expect(stack().simulator.stats().unique).toBe(1);
});
