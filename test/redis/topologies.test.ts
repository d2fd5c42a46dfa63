import { pino } from 'pino';
import { expect, test } from 'vitest';
import { DOORBELL_CHANNEL, keys } from '../../shared/store/keys.ts';
import { listen } from '../../shared/store/nodes/doorbell.ts';
import { openStore } from '../../shared/store/store.ts';
import { until } from '../chaos/fleet.ts';
import { play, TRIAL_TIMEOUT_MS } from '../chaos/play.ts';
import { BYSTANDERS, type Scenario, type Trial } from '../chaos/trial.ts';
import { phones, tokenFor } from '../support/tokens.ts';
import { caughtUp, type Server, startCluster, startSentinel } from './servers.ts';

const READERS = 40;
const readers = (trial: Trial) =>
  phones(READERS, (index) => ({ userId: `u-${index % 4}`, topics: [BYSTANDERS, `t-${index % 5}`] }), trial.size);

/** Registers subscribers, moves them to new tokens, and reaches them by topic and by user. */
async function expectSubscribersToWork(trial: Trial) {
  const moved = await Promise.all(
    readers(trial).map(async (reader) => {
      const { id } = await trial.call('PUT', 'subscribers', reader);
      const move = { platform: reader.platform, token: tokenFor(reader.platform, reader.token) };
      const after = await trial.call('PUT', 'subscribers', { ...move, previousToken: reader.token });
      expect(after).toMatchObject({ id, userId: reader.userId });
      return after;
    }),
  );
  for (const [audience, wanted] of [
    [{ topics: ['t-1'] }, moved.filter(({ topics }) => topics.includes('t-1'))],
    [{ userIds: ['u-2'] }, moved.filter(({ userId }) => userId === 'u-2')],
  ]) {
    trial.simulator.reset();
    await trial.follow(await trial.fire({ audience }));
    expect(trial.simulator.counts()).toEqual(new Map(wanted.map(({ token }) => [token, 1])));
  }
}

/** Listens from before the fault. The check passes once this listener and every worker are subscribed again. */
async function watchDoorbell(trial: Trial) {
  const store = await openStore({ url: trial.redisUrl, log: pino({ level: 'silent' }) });
  trial.onClose(store.close);
  const heard = new Set<string>();
  await listen(await store.connectAgain(), ({ kind }) => heard.add(kind));
  return async (servers: Server[]) => {
    await until('all listen to the doorbell', async () => {
      const counts = await Promise.all(servers.map(({ client }) => client.pubsub('NUMSUB', DOORBELL_CHANNEL)));
      return counts.reduce((sum, [, count]) => sum + Number(count), 0) === trial.workers.length + 1;
    });
    heard.clear();
    await expectSubscribersToWork(trial);
    expect([...heard].sort()).toEqual(['changed', 'due', 'timer']);
  };
}

function onCluster(): Scenario {
  let cluster: Awaited<ReturnType<typeof startCluster>>;
  let expectAllToWork: Awaited<ReturnType<typeof watchDoorbell>>;
  return {
    name: 'cluster',
    fault: 'Redis Cluster, through a slot migration and a failover',
    forgets: true,
    maxRepeats: 3000,
    async redisUrl(trial) {
      cluster = await startCluster(trial, keys.format);
      return cluster.url;
    },
    async before(trial) {
      expectAllToWork = await watchDoorbell(trial);
    },
    async midway(trial) {
      await cluster.migrate(keys.agenda(trial.draw(16)), () =>
        until('a script has met the split slot', async () => {
          const errors = await Promise.all(cluster.nodes.map(({ client }) => client.info('errorstats')));
          return errors.some((text) => Number(/TRYAGAIN:count=(\d+)/.exec(text)?.[1]) > 10);
        }),
      );
      trial.measure('unreached at the failover', trial.size - trial.simulator.stats().unique);
      await trial.time('failover', undefined, () => cluster.failOver());
    },
    after: () => expectAllToWork(cluster.survivors),
  };
}

function onSentinel(): Scenario {
  let sentinel: Awaited<ReturnType<typeof startSentinel>>;
  let expectAllToWork: Awaited<ReturnType<typeof watchDoorbell>>;
  return {
    name: 'sentinel',
    fault: 'Sentinel, through a failover to a replica that lacks the latest writes',
    workers: 1,
    forgets: true,
    maxRepeats: 3000,
    async redisUrl(trial) {
      sentinel = await startSentinel(trial);
      return sentinel.url;
    },
    async before(trial) {
      expectAllToWork = await watchDoorbell(trial);
    },
    async midway(trial) {
      const { master, replica } = sentinel;
      await caughtUp(master, replica);
      await replica.client.config('SET', 'masterauth', 'cut off');
      await master.client.client('KILL', 'TYPE', 'replica');
      await trial.advance(0.15);
      await trial.time('failover', undefined, () => sentinel.failOver());
    },
    async after(trial) {
      expect(trial.simulator.stats().duplicates).toBeGreaterThan(0);
      // The new master has no replica and no append-only file. A node still starts, and warns.
      await trial.addWorker();
      await expectAllToWork([sentinel.replica]);
      expect(trial.log).toMatch(/neither an append-only file nor a replica/);
    },
  };
}

for (const scenario of [onCluster(), onSentinel()]) {
  test.concurrent(
    `with TLS and passwords, nobody is missed on ${scenario.fault}`,
    () => play(scenario),
    TRIAL_TIMEOUT_MS,
  );
}
