import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { tokenFor } from '../../support/tokens.ts';
import { until } from '../fleet.ts';
import type { Person, Scenario, Trial } from '../trial.ts';

/** One subscriber joins, registers again, changes token or leaves. */
async function change(trial: Trial) {
  const person = trial.people[trial.draw(trial.size)] as Person;
  if (person.isPassing) return;
  const { platform, tokens } = person;
  const [token, fresh] = [tokens.at(-1), tokenFor(platform, `fresh ${trial.draw(2 ** 32)}`)];
  const put = (fields: object) => trial.call('PUT', 'subscribers', { platform, ...fields });
  switch (trial.draw(4)) {
    case 0:
      trial.people.push({ platform, tokens: [fresh], isPassing: true });
      return put({ token: fresh });
    case 1:
      return put({ token, locale: 'de' });
    case 2:
      tokens.push(fresh);
      return put({ token: fresh, previousToken: token });
    default:
      person.isPassing = true;
      return trial.call('DELETE', `subscribers?token=${token}`);
  }
}

export const churn: Scenario = {
  name: 'churn',
  fault: 'Registrations, deletions and token changes during the scan',
  async atOnce(trial) {
    const signal = (name: NodeJS.Signals) => trial.workers.map(({ child }) => child.kill(name));
    let changes = 0;
    // A scan this small takes moments, so the workers run in short bursts, with changes in between.
    while (trial.status.counts.matched < trial.size * 0.9) {
      signal('SIGSTOP');
      for (const goal = changes + 20; changes < goal; changes++) await change(trial);
      signal('SIGCONT');
      await sleep(20);
    }
    trial.measure('changes during the scan', changes);
    for (changes = 0; !trial.status.finishedAt; changes++) await change(trial);
    trial.measure('changes while sending', changes);
  },
};

const BROADCASTS = 1000;

export const leftovers: Scenario = {
  name: 'leftovers',
  fault: `${BROADCASTS} more broadcasts, which must leave only their summaries and traces`,
  workers: 1,
  async after(trial) {
    const { client } = await trial.redis();
    const used = async () => ({
      redis: Number(/used_memory:(\d+)/.exec(await client.info('memory'))?.[1]),
      worker: (await trial.call('GET', '/v1/nodes')).nodes[0].memoryBytes,
    });
    await trial.register([{ platform: 'ios', token: tokenFor('ios', 'reader'), userId: 'reader' }]);
    const before = await used();
    const fireOne = async () => trial.follow(await trial.fire({ audience: { userIds: ['reader'] } }));
    for (let fired = 0; fired < BROADCASTS; fired += 25) await Promise.all(Array.from({ length: 25 }, fireOne));
    assert.equal(trial.simulator.counts().get(tokenFor('ios', 'reader')), BROADCASTS);

    const laneKeys = () => client.keys('*:lane:*');
    const isToExpire = async (key: string) => /:marks:|:ledger$/.test(key) && (await client.pttl(key)) > 0;
    await until('only traces and ledgers are left, and each expires', async () =>
      (await Promise.all((await laneKeys()).map(isToExpire))).every(Boolean),
    );
    // A ledger stays for an hour, in case a failover loses its broadcast's end. This lets that hour pass.
    for (const key of await client.keys('*:lane:*:ledger')) {
      assert((await client.pttl(key)) <= 3_600_000, `${key} stays for more than an hour`);
      await client.del(key);
    }
    assert.deepEqual(await client.keys('*:agenda'), []);
    const after = await used();
    trial.measure('Redis bytes a broadcast', (after.redis - before.redis) / BROADCASTS, 4000);
    trial.measure('worker growth (MB)', (after.worker - before.worker) / 1e6, 60);
  },
};
