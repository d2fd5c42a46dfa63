import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../shared/store/redis/connect.ts';
import { Fleet } from '../chaos/fleet.ts';
import { loadDump } from '../support/dumps.ts';
import { expectEveryPushOnce, expectStoredDataWhole, FORMAT_1 } from '../support/format-1.ts';
import { expectFormat2Whole, FORMAT_2 } from '../support/format-2.ts';
import { testCredentials } from '../support/simulator.ts';
import { useStack } from '../support/stack.ts';
import { startCluster } from './servers.ts';

async function useClusterWith(dump, webhookUrl?: string) {
  const fleet = new Fleet(testCredentials());
  onTestFinished(() => fleet.close());
  const { url, nodes } = await startCluster(fleet, 'any');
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
