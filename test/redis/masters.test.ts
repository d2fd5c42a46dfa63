import { Redis } from 'ioredis';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readDoubtMs } from '../../shared/store/masters/record.ts';
import { openStore } from '../../shared/store/store.ts';
import { startRedis } from '../support/redis.ts';
import { freePort } from './servers.ts';

const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

async function useServer(...args) {
  const port = await freePort();
  const server = await startRedis([
    '--bind',
    '127.0.0.1',
    '--port',
    String(port),
    '--repl-diskless-sync-delay',
    '0',
    ...args,
  ]);
  const client = new Redis(server.socket).on('error', () => {});
  onTestFinished(() => {
    client.disconnect();
    return server.stop();
  });
  return { ...server, port, client };
}

async function useReplica(master) {
  const replica = await useServer('--replicaof', '127.0.0.1', String(master.port));
  await until(async () => {
    await master.client.incr('stream');
    await master.client.wait(9, 20);
    expect(await master.client.info()).toMatch(new RegExp(`port=${replica.port},state=online,offset=[1-9]`));
  });
  return replica;
}

async function useStore({ url }) {
  const store = await openStore({ url, shards: 2, log: pino({ level: 'silent' }) });
  onTestFinished(store.close);
  return store;
}

test('a change waits for each of two replicas, also on a node that started after one had left', async () => {
  const master = await useServer();
  const [one, other] = await Promise.all([useReplica(master), useReplica(master)]);
  const store = await useStore(master);
  const confirm = store.beginChange();
  await store.redis.set('written', 'yes');
  expect(await confirm()).toBe(true);
  expect(await Promise.all([one, other].map(({ client }) => client.get('written')))).toEqual(['yes', 'yes']);

  await other.kill();
  const fresh = await useStore(master);
  expect(await Promise.all([store.beginChange()(), fresh.beginChange()([1])])).toEqual([false, false]);
  expect(await readDoubtMs(store)).toBe(0);
});

test.each([
  ['always', false],
  ['everysec', true],
])('with appendfsync %s, a restart leaves time in doubt: %s', async (appendfsync, isInDoubt) => {
  const server = await useServer('--appendfsync', appendfsync);
  const store = await useStore(server);
  const confirm = store.beginChange();
  await server.restart();
  await until(() => store.redis.ping());
  expect(await confirm()).toBe(!isInDoubt);
  expect((await readDoubtMs(store)) > 0).toBe(isInDoubt);
  expect(await store.beginChange()()).toBe(true);
});
