import { expect, test } from 'vitest';
import { READERS, useRewinds } from './support.ts';

async function usePushes() {
  const stack = await useRewinds();
  const body = { pushes: stack.tokens.map((token) => ({ token, message: { title: 'Yours' } })) };
  const send = async (headers = {}) => (await stack.call('POST', 'pushes', body, headers)).body.id;
  const status = async (id) => (await stack.call('GET', `pushes/${id}`)).body;
  async function finish(id) {
    await stack.workUntil(async () => (await status(id)).state === 'done');
    expect((await status(id)).counts).toMatchObject({ matched: READERS, sent: READERS });
  }
  return { ...stack, send, finish };
}

test('personal pushes whose jobs a shard has lost are queued again, and no others', async () => {
  const stack = await usePushes();
  await stack.finish(await stack.send());
  const rewind = await stack.mark(1);
  const id = await stack.send();
  await rewind();
  await stack.finish(id);
  expect([...stack.simulator.counts().values()]).toEqual(Array(READERS).fill(2));
});

test('a request whose record is lost sends nothing, and its repeat sends once', async () => {
  const stack = await usePushes();
  const rewind = await stack.mark('control');
  await stack.send({ 'idempotency-key': 'one' });
  await rewind();
  await stack.finish(await stack.send({ 'idempotency-key': 'one' }));
  expect(stack.simulator.stats()).toMatchObject({ unique: READERS, duplicates: 0 });
  expect(await stack.strays()).toEqual([]);
});

test('twins under one key, among other requests, are one request', async () => {
  const stack = await usePushes();
  const ids = await Promise.all([0, 0, 1, 0, 1, 0].map((key) => stack.send({ 'idempotency-key': `key-${key}` })));
  expect(ids).toEqual([0, 0, 2, 0, 2, 0].map((first) => ids[first]));
  for (const id of new Set(ids)) await stack.finish(id);
  expect(stack.arrived()).toBe(2 * READERS);
});
