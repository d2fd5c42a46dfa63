import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { hashOf } from '../../shared/domain/common/digest.ts';
import { ensureFirstKey } from '../../shared/store/access/api-keys.ts';
import { readAudit } from '../../shared/store/access/audit.ts';
import { restoreBackup } from '../../shared/store/backup/restore.ts';
import { surveyBackup } from '../../shared/store/backup/survey.ts';
import { keys } from '../../shared/store/keys.ts';
import { Masters } from '../../shared/store/masters/masters.ts';
import { readDoubtMs } from '../../shared/store/masters/record.ts';
import { readRedisReport } from '../../shared/store/masters/report.ts';
import { migrate } from '../../shared/store/migrations/migrate.ts';
import { connect } from '../../shared/store/redis/connect.ts';
import { isOutage } from '../../shared/store/redis/faults.ts';
import { openStore } from '../../shared/store/store.ts';
import { until, useAddress, useReplica, useServer } from './replicas.ts';
import { freePort } from './servers.ts';

async function useStore({ url }) {
  const lines = [];
  const store = await openStore({ url, shards: 2, log: pino({}, { write: (line) => lines.push(line) }) });
  onTestFinished(store.close);
  return { ...store, lines };
}

const actionsIn = async (store) => (await readAudit(store, null, { limit: 10 })).entries.map(({ action }) => action);

/** Makes each silent replica seem to have been so for a minute. */
const PASS_A_MINUTE = `
  for _, key in ipairs(redis.call('KEYS', '*:master')) do
    local replicas = cjson.decode(redis.call('HGET', key, 'replicas'))
    if replicas[ARGV[1]] then replicas[ARGV[1]].silentSince = (redis.call('TIME')[1] - 61) * 1000 end
    redis.call('HSET', key, 'replicas', cjson.encode(replicas))
  end`;

test('a change waits for each replica by name, on a fresh node too, until one has been silent for a minute', async () => {
  const master = await useServer();
  const [one, other] = await Promise.all([useReplica(master), useReplica(master)]);
  const store = await useStore(master);
  await until(async () => expect(await store.beginChange()()).toBe(true));

  await other.kill();
  await useReplica(master);
  const fresh = await useStore(master);
  expect(await Promise.all([store.beginChange()(), fresh.beginChange()([1])])).toEqual([false, false]);
  expect(fresh.lines.join()).toContain('No change is confirmed until');

  await master.client.eval(PASS_A_MINUTE, 0, `127.0.0.1:${other.port}`);
  await store.redis.set('written', 'yes');
  await until(async () => expect(await store.beginChange()()).toBe(true));
  expect(await one.client.get('written')).toBe('yes');
  expect(await readDoubtMs(store)).toBe(0);
});

test('a first replica is waited for, and is no failover although the master takes a new id', async () => {
  const master = await useServer();
  const store = await useStore(master);
  const replica = await useReplica(master);
  await until(async () => expect((await readRedisReport(store)).masters[0].replicas).toBe(1));
  await replica.kill();
  expect(await store.beginChange()()).toBe(false);
  expect([await readDoubtMs(store), await actionsIn(store)]).toEqual([0, []]);
});

test('a replica in its first sync is not waited for', async () => {
  const master = await useServer();
  await useReplica(master);
  await master.client.config('SET', 'repl-diskless-sync-delay', 600);
  await useServer('--replicaof', '127.0.0.1', String(master.port));
  await until(async () => expect(await master.client.info()).toContain('state=wait_bgsave'));
  const store = await useStore(master);
  await until(async () => expect(await store.beginChange()()).toBe(true));
});

test('a write to the old master is not confirmed by the new one, and two nodes audit the failover once', async () => {
  const master = await useServer();
  const replica = await useReplica(master);
  const address = await useAddress(master);
  const stores = [await useStore(address), await useStore(address)];
  const [store] = stores;
  await until(async () => expect(await replica.client.hget(keys.master(1), 'had')).toBe('1'));

  await replica.client.replicaof('NO', 'ONE');
  address.target = replica;
  const [before, after] = [store.beginChange(), store.beginChange()];
  await store.redis.set('lost', 1);
  const lostAt = Date.now();
  expect(await before()).toBe(false);
  address.cut();
  await until(() => store.redis.ping());
  expect([await after(), await store.beginChange()()]).toEqual([false, true]);

  await until(async () => {
    for (const { lines } of stores) expect(lines.filter((line) => line.includes('Redis failed over'))).toHaveLength(1);
    for (const tag of ['control', 0, 1])
      expect(String(await replica.client.hkeys(keys.master(tag)))).not.toContain('incident');
  });
  expect(await actionsIn(store)).toEqual(['redis.failover']);
  const { masters, incidents } = await readRedisReport(store);
  expect(masters).toEqual([{ holds: ['control', 0, 1], replicas: 0, missingReplicas: 1, isWaiting: false }]);
  expect(incidents.map(({ from, to }) => Date.parse(from) <= lostAt && lostAt <= Date.parse(to))).toEqual([true]);
});

test('a first key that a failover loses is stored again before it is handed over', async () => {
  const master = await useServer();
  const replica = await useReplica(master);
  const address = await useAddress(master);
  const store = await useStore(address);
  await until(async () => expect(await store.beginChange()()).toBe(true));
  await replica.client.replicaof('NO', 'ONE');
  const making = ensureFirstKey(store);
  await until(async () => expect(await master.client.hlen(keys.apiKeys)).toBe(1));
  address.target = replica;
  address.cut();
  const keyHash = hashOf(await making);
  expect(await replica.client.hkeys(keys.apiKeys)).toEqual([keyHash]);
});

test('a step of an upgrade whose writes a failover has lost is run again', async () => {
  const master = await useServer();
  const replica = await useReplica(master);
  const address = await useAddress(master);
  const redis = await connect(address.url, () => {});
  const masters = new Masters(redis, ['control', 0]);
  onTestFinished(() => [masters.close(), redis.disconnect()]);
  await masters.start(async () => {});
  await redis.hset(keys.format, 'version', 2);
  const db = { redis, clock: Date, shards: [0], firstShards: 1, beginChange: masters.beginChange };
  const upgrade = (run) => migrate(db, pino({ enabled: false }), { 3: [{ name: 'convert', run }] });
  const convert = () => redis.set('converted', 'yes');
  async function convertInGap() {
    await replica.client.replicaof('NO', 'ONE');
    await convert();
    address.target = replica;
    address.cut();
    await until(async () => expect(await redis.get('converted')).toBe(null));
  }
  await expect(upgrade(convertInGap)).rejects.toThrow('during the upgrade');
  await upgrade(convert);
  expect(await redis.get('converted')).toBe('yes');
});

test('a restore ends only when the replica has it', async () => {
  const master = await useServer();
  const replica = await useReplica(master);
  const redis = await connect(master.url, () => {});
  onTestFinished(() => redis.disconnect());
  process.kill(replica.pid(), 'SIGSTOP');
  const restoring = restoreBackup(redis, await surveyBackup('test/fixtures/format-2.salvo', 3));
  try {
    await until(async () => expect((await readRedisReport({ redis, shards: [] })).masters[0].isWaiting).toBe(true));
    expect(await master.client.hexists(keys.format, 'restoringSince')).toBe(1);
  } finally {
    process.kill(replica.pid(), 'SIGCONT');
  }
  await restoring;
  expect(await master.client.hexists(keys.format, 'restoringSince')).toBe(0);
});

test('a restore also waits for a replica that is still in its first sync', async () => {
  const master = await useServer('--repl-diskless-sync-delay', '3');
  const survey = await surveyBackup('test/fixtures/format-2.salvo', 3);
  const replica = await useServer('--replicaof', '127.0.0.1', String(master.port));
  await until(async () => expect(await master.client.info('replication')).toContain('connected_slaves:1'));
  const redis = await connect(master.url, () => {});
  onTestFinished(() => redis.disconnect());
  await restoreBackup(redis, survey);
  const tokens = async ({ client }) => (await client.keys('*:tokens*')).sort();
  expect(await tokens(master)).not.toEqual([]);
  expect(await tokens(replica)).toEqual(await tokens(master));
});

test('a restart that may have lost writes is reported as a restart', async () => {
  const server = await useServer('--appendfsync', 'everysec');
  const store = await useStore(server);
  const confirm = store.beginChange();
  await server.restart();
  await until(async () => expect(await actionsIn(store)).toEqual(['redis.restart']));
  expect([await confirm(), await store.beginChange()()]).toEqual([false, true]);
  expect(await readDoubtMs(store)).toBeGreaterThan(0);
});

test('a Redis that syncs every write pays nothing, and its restart leaves no doubt', async () => {
  const server = await useServer('--appendfsync', 'always');
  const store = await useStore(server);
  const [confirm, record] = [store.beginChange(), await store.redis.hget(keys.master(0), 'run')];
  await server.restart();
  await until(async () => expect(await store.redis.hget(keys.master(0), 'run')).not.toBe(record));
  expect([await confirm(), await readDoubtMs(store), await actionsIn(store)]).toEqual([true, 0, []]);
  expect(String(await server.client.client('LIST')).match(/name=salvo/g)).toHaveLength(1);
  expect(await server.client.info('commandstats')).not.toContain('cmdstat_wait');
});

test("a cluster's client does not resend a command whose reply was lost", async () => {
  const { client, port } = await useServer('--cluster-enabled', 'yes', '--cluster-port', String(await freePort()));
  await client.config('SET', 'cluster-announce-ip', '127.0.0.1');
  await client.cluster('ADDSLOTSRANGE', 0, 16_383);
  await until(async () => expect(await client.cluster('INFO')).toContain('cluster_state:ok'));
  const redis = await connect(`redis+cluster://127.0.0.1:${port}`, () => {});
  onTestFinished(() => redis.disconnect());

  for (const [key, increase] of [
    ['alone', () => redis.incr('alone')],
    ['piped', async () => Promise.reject((await redis.pipeline().incr('piped').exec())[0][0])],
  ]) {
    await until(() => redis.get(key));
    const [node] = redis.nodes('master');
    node.stream.write('CLIENT REPLY OFF\r\n');
    const outcome = increase().catch((error) => error);
    await until(async () => expect(await client.get(key)).toBe('1'));
    node.stream.destroy();
    const error = await outcome;
    expect([error?.message, isOutage(error), await client.get(key)]).toEqual([
      expect.stringContaining('before Redis answered'),
      true,
      '1',
    ]);
  }
});
