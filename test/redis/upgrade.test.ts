import { expect, test } from 'vitest';
import { restoreBackup } from '../../shared/store/backup/restore.ts';
import { surveyBackup } from '../../shared/store/backup/survey.ts';
import { untilReplicated } from '../../shared/store/masters/long-wait.ts';
import { connect } from '../../shared/store/redis/connect.ts';
import { backUp } from '../support/backup.ts';
import { loadDump } from '../support/dumps.ts';
import { useFleet } from '../support/fleet.ts';
import { expectEveryPushOnce, expectStoredDataWhole, FORMAT_1 } from '../support/format-1.ts';
import { expectFormat2Whole, FORMAT_2 } from '../support/format-2.ts';
import { phones, useStack } from '../support/stack.ts';
import { startCluster, startSentinel } from './servers.ts';

async function useClusterWith(dump, webhookUrl?: string) {
  const { url, nodes } = await startCluster(useFleet(), 'any');
  const redis = await connect(url, () => {});
  await loadDump(redis, dump, webhookUrl).finally(() => redis.disconnect());
  const sizes = await Promise.all(nodes.slice(1).map(({ client }) => client.dbsize()));
  expect(sizes.filter(Boolean).length).toBeGreaterThan(1);
  return url;
}

test('format 1 opens whole on a cluster', { timeout: 120_000 }, async () => {
  const stack = await useStack({ at: FORMAT_1.at, redisUrl: await useClusterWith(FORMAT_1) });
  await expectStoredDataWhole(stack);
  await expectEveryPushOnce(stack);
});

test('format 2 opens whole on a cluster', { timeout: 120_000 }, async () => {
  await expectFormat2Whole((webhookUrl) => useClusterWith(FORMAT_2, webhookUrl));
});

test('a backup and its restore go through Sentinel, and the result outlasts a failover', {
  timeout: 120_000,
}, async () => {
  const fleet = useFleet();
  const [from, to] = await Promise.all([startSentinel(fleet, false), startSentinel(fleet, false)]);
  const exported = async ({ call }) => (await call('GET', 'subscribers/export')).body;
  const original = await useStack({ redisUrl: from.url, workers: 0 });
  await original.register(phones(300, (index) => ({ userId: `u-${index % 100}` })));
  const survey = await surveyBackup(await backUp(original), original.store.shards.length);
  const redis = await connect(to.url, () => {});
  fleet.onClose(() => redis.disconnect());
  expect((await restoreBackup(redis, survey)).subscribers).toBe(300);
  // As the command does, for the write that ends the restore.
  expect(await untilReplicated({ redis, shards: original.store.shards })).toBe(true);
  await to.failOver();
  const restored = await useStack({ redisUrl: to.url, workers: 0 });
  expect(await exported(restored)).toBe(await exported(original));
  expect((await restored.call('GET', 'subscribers?userId=u-7')).body.subscribers).toHaveLength(3);
});
