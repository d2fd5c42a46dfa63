import { expect, test } from 'vitest';
import { start, update } from '../live/support.ts';
import { phones, useStack } from '../support/stack.ts';

test('a request is answered and applied once, although each of its scripts runs twice', async () => {
  const stack = await useStack({ workers: 0 });
  const [phone] = phones(1);
  await stack.register([phone]);
  const { redis } = stack.store;
  // These make the client define both scripts.
  await stack.call('PUT', 'segments/first', { filter: { topics: ['a'] } });
  await stack.call('DELETE', 'segments/first');
  // As when a reply is lost and the command is sent again: the caller sees only the second reply.
  for (const name of ['salvo:transact:new-work', 'salvo:transact:running-work']) {
    const run = redis[name].bind(redis);
    redis[name] = (...args) => run(...args).then(() => run(...args));
  }
  const ok = async (method, path, body = undefined) => {
    const reply = await stack.call(method, path, body);
    expect(reply.status, JSON.stringify(reply.body)).toBeLessThan(300);
    return reply.body;
  };
  const broadcast = { audience: 'all', message: { title: 'Hello' } };

  const id = await stack.fire({ undoSeconds: 60 });
  expect(await ok('PATCH', `broadcasts/${id}`, { label: 'new', revision: 0 })).toMatchObject({ revision: 1 });
  expect((await ok('GET', 'broadcasts')).broadcasts).toHaveLength(1);
  expect(await update(stack, (await start(stack)).id, 1)).toMatchObject({ sequence: 1 });
  for (const [path, body] of [
    ['segments/one', { filter: { topics: ['a'] } }],
    ['schedules/one', { cron: '0 7 * * *', timezone: 'UTC', broadcast }],
    ['drafts/one', { broadcast }],
  ]) {
    expect(await ok('PUT', path, { ...body, revision: 0 })).toMatchObject({ revision: 1 });
    await ok('DELETE', path);
  }
  await ok('POST', 'pushes', { pushes: [{ token: phone.token, message: broadcast.message }] });
  expect(await redis.keys('*:pushes:*')).toHaveLength(1);
});
