// A rolling update: processes of this Salvo join those of the last release in mid-send, while clients go on.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Simulator } from '../../../services/simulator/simulator.ts';
import { formCluster, LOGIN, startClusterNode, startSentinel } from '../../redis/servers.ts';
import { phones } from '../../support/tokens.ts';
import { until } from '../fleet.ts';
import { releasedSalvo } from '../released.ts';
import { MESSAGE, type Scenario, type Trial } from '../trial.ts';

const SHOP = '/v1/apps/shop';
/** Each gets one personal push and then a topic, for as long as the update takes. */
const CUSTOMERS = phones(2000, undefined, 1_000_000);
/** So that pushes are in flight at any moment. */
const LATENCY_MS = 400;

/** Calls an app that was idle when the update began, through whichever API is up. Gives those who were served. */
async function serveCustomers(trial: Trial, isOver: () => boolean) {
  await until('the upgrade begins', () => trial.log.includes('Waiting for nodes of the older Salvo'));
  const served = [];
  for (const customer of CUSTOMERS) {
    if (isOver()) break;
    await trial.call('POST', `${SHOP}/pushes`, { pushes: [{ token: customer.token, message: MESSAGE }] });
    await trial.call('PATCH', `${SHOP}/subscribers`, { ...customer, addTopics: ['served'] });
    served.push(customer.token);
    await sleep(20);
  }
  return served;
}

function rollingUpdate(name: string, where: string, redisUrl: (trial: Trial) => Promise<string>): Scenario {
  let newer: string;
  let shop: Simulator;
  let served: string[];
  return {
    name,
    fault: `A rolling update from the last release, ${where}`,
    faults: { latencyMs: LATENCY_MS },
    broadcast: { ratePerSecond: 200 },
    async redisUrl(trial) {
      [newer, trial.salvo] = [trial.salvo, await releasedSalvo()];
      shop = await trial.addSimulator();
      shop.setFaults({ latencyMs: LATENCY_MS });
      trial.configure({ news: trial.app, shop: trial.appFor(shop, 1000) });
      return redisUrl(trial);
    },
    before: (trial) => trial.register(CUSTOMERS, 'shop'),
    async midway(trial) {
      const [older, olderUrl] = [trial.workers.splice(0), trial.url];
      let isOver = false;
      const serving = serveCustomers(trial, () => isOver);
      trial.salvo = newer;
      const [api] = await trial.time('update', undefined, () => Promise.all([trial.start('api'), trial.addWorker()]));
      trial.url = api.url;
      const { counts } = await trial.call('GET', `broadcasts/${trial.id}`);
      assert(counts.pending > 0, 'The broadcast ended before the update');
      for (const url of [olderUrl, ...older.map((worker) => worker.url)]) {
        assert.equal((await fetch(`${url}/readyz`)).status, 503, 'An older process is still ready');
      }
      await Promise.all([...older.map(({ end }) => end('SIGTERM')), trial.addWorker()]);
      isOver = true;
      served = await serving;
    },
    async after(trial) {
      trial.measure('personal pushes', served.length);
      await until('each customer has their push', () => served.every((token) => shop.counts().has(token)));
      const tubes = async () => (await trial.call('GET', '/v1/tubes')).tubes;
      await until('nothing waits', async () => (await tubes()).every(({ pending }) => pending === 0));
      assert.equal(shop.stats().duplicates, 0, 'Personal pushes were repeated');
      assert.equal((await trial.call('GET', `${SHOP}/subscribers/totals`)).topics.served, served.length);
    },
  };
}

export const onOneRedis = rollingUpdate('upgrade', 'on one Redis', async (trial) => (await trial.redis()).url);
export const onSentinel = rollingUpdate(
  'upgrade-sentinel',
  'through Sentinel',
  async (trial) => (await startSentinel(trial, false)).url,
);
export const onCluster = rollingUpdate('upgrade-cluster', 'on a cluster', async (trial) => {
  const nodes = await Promise.all([0, 1, 2].map(() => startClusterNode(trial, ['appendonly yes'], false)));
  await formCluster(nodes, nodes);
  return `redis+cluster://${LOGIN}${nodes.map(({ address }) => address).join(',')}`;
});
