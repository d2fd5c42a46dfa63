import { expect, test } from 'vitest';
import { ApiError, SalvoClient } from '../../shared/client/index.ts';
import { fireIntoBurial } from '../support/burial.ts';
import { ADMIN_KEY, phones, tokenFor, useStack } from '../support/stack.ts';

const message = { title: 'Hello', body: 'World' };

async function useClient(workers = 1) {
  const stack = await useStack({ workers });
  const salvo = new SalvoClient({ url: `${stack.url}/`, key: ADMIN_KEY });
  return { stack, salvo, news: salvo.app('news') };
}

async function all<Item>(items: AsyncIterable<Item>) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

test('registers, finds, pages through and deletes subscribers', async () => {
  const { stack, news } = await useClient(0);
  const [token, userId] = ['a+b/c=', 'team/17 &co'];
  await stack.register(phones(25));
  const subscriber = await news.register({ platform: 'android', token, userId });
  expect([await news.lookUp({ token }), await news.lookUp({ userId })]).toEqual([[subscriber], [subscriber]]);
  const ids = (await all(news.subscribers({ limit: 7 }))).map(({ id }) => id);
  expect([ids.length, new Set(ids).size]).toEqual([26, 26]);
  await news.eraseUser(userId);
  await news.unregister(tokenFor('android', 1));
  await news.deleteSubscriber(ids[0] as string);
  expect((await news.totals()).active).toBe(23);
});

test('kicks a buried scan back to life', async () => {
  const { stack, news } = await useClient();
  await stack.register(phones(10));
  const { id, mend } = await fireIntoBurial(stack);
  await mend();
  expect((await news.kick(id)).buried).toBe(0);
  expect((await news.finished(id)).counts.sent).toBe(10);

  await news.kick(await stack.fire({ undoSeconds: 30 }));
  const { entries } = (await stack.call('GET', '/v1/audit')).body;
  expect(entries.filter(({ action }) => action === 'broadcast.kick')).toHaveLength(1);
});

test('takes a broadcast from rehearsal to report', async () => {
  const { stack, news } = await useClient();
  const phone = { platform: 'ios' as const, token: tokenFor('ios', 0) };
  await stack.register(phones(10));
  expect((await news.rehearse({ audience: 'all' })).count).toBe(10);
  expect((await news.checkMessage({ body: '😀'.repeat(1100) })).problem).toContain('message.body');

  expect((await news.pauseApp()).paused).toBe(true);
  const { id } = await news.fire({ audience: 'all', message });
  expect((await news.edit(id, { title: 'Corrected' })).message).toEqual({ title: 'Corrected' });
  expect((await news.pause(id)).state).toBe('paused');
  await news.resume(id);
  await news.resumeApp();
  expect(await news.finished(id)).toMatchObject({ state: 'done', counts: { sent: 10 } });

  await news.reportOpen(id, phone);
  expect((await news.opens(id)).total).toMatchObject({ sent: 10, opened: 1 });
  expect((await news.trace(id, { token: phone.token })).devices).toMatchObject([{ outcome: 'sent', opened: true }]);
  expect(await news.push({ pushes: [{ token: phone.token, message }] })).toMatchObject({ queued: 1 });
});

test('sends a winner, cancels, and searches the history', async () => {
  const { news } = await useClient();
  const variants = [{ name: 'short', share: 50, title: 'Short' }];
  const trial = await news.fire({ audience: 'all', message: { ...message, variants }, testPercent: 10 });
  const winner = await news.fireWinner(trial.id, { variant: 'short', undoSeconds: 600 });
  await news.fire({ audience: 'all', message: { title: 'Other' } });
  expect((await news.status(trial.id)).winner).toBe(winner.id);
  expect((await news.cancel(winner.id)).state).toBe('cancelled');
  const found = await all(news.broadcasts({ search: 'short', limit: 1 }));
  expect(found.map(({ id }) => id).sort()).toEqual([winner.id, trial.id].sort());
});

test('manages keys and reads the system', async () => {
  const { salvo } = await useClient();
  const { id } = await salvo.createKey({ name: 'Desk', role: 'editor' });
  expect(await salvo.keys()).toMatchObject([{ id }]);
  await salvo.revokeKey(id);
  expect(await all(salvo.audit({ limit: 1 }))).toMatchObject([{ action: 'key.revoke' }, { action: 'key.create' }]);
  expect(await salvo.apps()).toMatchObject([{ name: 'news' }]);
  expect(await salvo.nodes()).toMatchObject([{ group: 'test' }]);
  expect(await salvo.tubes()).toContainEqual(expect.objectContaining({ app: 'news', platform: 'ios' }));
});

test('a refusal is an ApiError', async () => {
  const { news } = await useClient(0);
  const error = await news.fire({ audience: {}, message }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ApiError);
  expect(error).toMatchObject({ status: 400, code: 'invalid-input', detail: expect.stringMatching(/^audience: /) });
});

test('a fire whose answer is lost makes one broadcast', async () => {
  const { stack, news } = await useClient(0);
  let tries = 0;
  const lossy: typeof fetch = async (...request) => {
    const reply = await fetch(...request);
    if (++tries < 3) throw new TypeError('fetch failed');
    return reply;
  };
  const salvo = new SalvoClient({ url: stack.url, key: ADMIN_KEY, fetch: lossy });
  const { id } = await salvo.app('news').fire({ audience: 'all', message });
  expect(tries).toBe(3);
  expect((await news.broadcastPage()).broadcasts).toMatchObject([{ id }]);
});

test('follows a broadcast through a cut connection and a restart of Redis', async () => {
  const { stack, news } = await useClient(0);
  await stack.register(phones(4));
  const { id } = await news.fire({ audience: 'all', message });
  const codes: string[] = [];
  const statuses = news.follow(id, { onReconnect: ({ code }) => codes.push(code) });
  await statuses.next();
  stack.api.server.closeAllConnections();
  await stack.redis.kill();
  const rest = all(statuses);
  await expect.poll(() => codes).toEqual(expect.arrayContaining(['network', 'unavailable']));
  await stack.redis.restart();
  await expect.poll(() => stack.store.redis.status).toBe('ready');
  await stack.addWorker();
  expect((await rest).at(-1)).toMatchObject({ state: 'done', counts: { sent: 4 } });
});
