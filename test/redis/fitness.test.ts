import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { keys } from '../../shared/store/keys.ts';
import { FORMAT_VERSION } from '../../shared/store/migrations/format.ts';
import { openStore } from '../../shared/store/store.ts';
import { useFleet } from '../support/fleet.ts';
import { startRedis } from '../support/redis.ts';
import { LOGIN, startClusterNode, startServer } from './servers.ts';

async function useRedis(...args: string[]) {
  const redis = await startRedis(args);
  onTestFinished(redis.stop);
  return redis;
}

async function open(url: string, shards?: number) {
  const lines: string[] = [];
  const store = await openStore({ url, shards, log: pino({}, { write: (line) => lines.push(line) }) });
  onTestFinished(store.close);
  return { ...store, logged: () => lines.join('') };
}

test.each([
  ['--maxmemory-policy allkeys-lru', /allkeys-lru.*Set it to noeviction/],
  ['--maxmemory-policy volatile-ttl', /volatile-ttl.*Set it to noeviction/],
  ['--appendonly no', /appendonly yes.*or add a replica/],
])('a Redis with %s is refused, with the fix', async (args, advice) => {
  const { url } = await useRedis(...args.split(' '));
  await expect(open(url)).rejects.toThrow(advice);
});

test('a worker refuses to start on a newer format, and a running node lets go of it', async () => {
  const fleet = useFleet();
  fleet.redisUrl = (await useRedis()).url;
  fleet.configure({ news: {} });
  const { redis, logged } = await open(fleet.redisUrl);
  await redis.hset(keys.format, 'version', FORMAT_VERSION + 1);

  await expect(fleet.addWorker()).rejects.toThrow(new RegExp(`format ${FORMAT_VERSION + 1}.*Upgrade Salvo`));
  await expect.poll(() => redis.status).toBe('end');
  expect(logged()).toMatch(/Upgrade Salvo/);
});

test('when Redis comes back empty, a running node says so and keeps the shard count for later nodes', async () => {
  const server = await useRedis('--appendfsync', 'no');
  const { redis, logged } = await open(server.url, 4);
  await redis.flushall();
  await server.restart();

  await expect.poll(logged).toMatch(/come back empty/);
  expect((await open(server.url)).shards).toHaveLength(4);
});

test('a node lets go of a Redis that now has another shard count', async () => {
  const server = await useRedis('--appendfsync', 'no');
  const { redis, logged } = await open(server.url, 4);
  await redis.hset(keys.format, 'shards', 2);
  await server.restart();

  await expect.poll(() => redis.status).toBe('end');
  expect(logged()).toMatch(/2 shards and not 4/);
});

test('rediss:// takes a user, a password and a database, and a wrong password is named but not shown', async () => {
  const { address, client } = await startServer(useFleet(), [
    'appendonly yes',
    'user salvo on >secret ~salvo:* &salvo:* +@all',
  ]);
  await open(`rediss://salvo:secret@${address}/3`);
  expect(await client.info('keyspace')).toMatch(/^db3:keys=[1-9]/m);
  await open(`rediss://${LOGIN}${address}`);
  await expect(open(`rediss://:guess@${address}`)).rejects.toThrow(/^(?!.*guess).*WRONGPASS/);
});

test('a replica is refused, with advice', async () => {
  const fleet = useFleet();
  const master = await startServer(fleet, []);
  const { address } = await startServer(fleet, ['appendonly yes', `replicaof 127.0.0.1 ${master.port}`]);
  await expect(open(`rediss://${LOGIN}${address}`)).rejects.toThrow(/is a replica. Name its master/);
});

test('a wrong password for a cluster is named', async () => {
  const { address } = await startClusterNode(useFleet());
  await expect(open(`rediss+cluster://:guess@${address}`)).rejects.toThrow(/WRONGPASS/);
});

test('a cluster that lacks a master is said to be down', async () => {
  const { address, cluster } = await startClusterNode(useFleet());
  await cluster('ADDSLOTSRANGE', 0, 8191);
  await expect(open(`rediss+cluster://${LOGIN}${address}`)).rejects.toThrow(/the cluster is down/);
});

test.each(['localhost:6379', 'redis+sentinel://localhost', 'redis+cluster://localhost:port'])(
  '%s is refused with the forms that work',
  (url) => expect(open(url)).rejects.toThrow(/SALVO_REDIS_URL: write redis:/),
);
