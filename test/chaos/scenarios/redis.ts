import assert from 'node:assert/strict';
import { keys } from '../../../shared/store/keys.ts';
import { phones } from '../../support/tokens.ts';
import { startCuttingProxy } from '../cutting-proxy.ts';
import { until } from '../fleet.ts';
import { BYSTANDERS, MESSAGE, type Scenario, type Trial } from '../trial.ts';

const bystanders = (trial: Trial, count: number) => phones(count, () => ({ topics: [BYSTANDERS] }), trial.size);

/** One request of each kind that brings new work. */
function newWork(trial: Trial): [method: string, path: string, body?: object][] {
  return [
    ['POST', 'broadcasts', { audience: { topics: ['nobody'] }, message: MESSAGE }],
    ['POST', 'pushes', { pushes: [{ userId: 'nobody', message: MESSAGE }] }],
    ['PUT', 'subscribers', bystanders(trial, 4)[3]],
  ];
}

async function assertRefused(trial: Trial, requests: ReturnType<typeof newWork>, code: string) {
  const replies = await Promise.all(requests.map(([method, path, body]) => trial.request(method, path, body)));
  for (const { status, body } of replies) assert.deepEqual([status, body.code], [503, code]);
}

function assertUnavailable(trial: Trial, limitMs: number) {
  const requests = [...newWork(trial), ['GET', `broadcasts/${trial.id}`], ['GET', '/readyz']];
  return trial.time('503s', limitMs, () => assertRefused(trial, requests as never, 'unavailable'));
}

export const killRedis: Scenario = {
  name: 'kill-redis',
  fault: 'kill -9 and restart of Redis',
  async midway(trial) {
    const redis = await trial.redis();
    await redis.kill();
    await assertUnavailable(trial, 1000);
    await redis.restart();
  },
  // Only if the machine is so busy that a lease lapses meanwhile.
  maxRepeats: 3000,
};

export const longOutage: Scenario = {
  name: 'long-outage',
  fault: 'Redis is down for longer than a lease',
  async midway(trial) {
    const redis = await trial.redis();
    await redis.kill();
    const lapsedAt = Date.now() + 11_000;
    await until('every lease has lapsed', () => Date.now() > lapsedAt);
    await redis.restart();
  },
};

export const silentRedis: Scenario = {
  name: 'silent-redis',
  fault: 'Redis stops answering, with its connections open',
  async midway(trial) {
    const pid = (await trial.redis()).pid();
    process.kill(pid, 'SIGSTOP');
    await assertUnavailable(trial, 4000);
    process.kill(pid, 'SIGCONT');
  },
  maxRepeats: 3000,
};

const proxies = new WeakMap<Trial, Awaited<ReturnType<typeof startCuttingProxy>>>();

export const cutReplies: Scenario = {
  name: 'cut-replies',
  fault: 'Connections cut after a script ran but before its reply',
  async redisUrl(trial) {
    const proxy = await startCuttingProxy((await trial.redis()).socket, (limit) => trial.draw(limit));
    trial.onClose(proxy.close);
    proxies.set(trial, proxy);
    return proxy.url;
  },
  before: async (trial) => Object.assign(proxies.get(trial) as object, { isCutting: true }),
  async midway(trial) {
    await trial.call('POST', `broadcasts/${trial.id}/kick`);
    for (const phone of bystanders(trial, 6)) {
      await trial.call('PUT', 'subscribers', phone);
      await trial.call('POST', 'pushes', { pushes: [{ token: phone.token, message: MESSAGE }] });
    }
  },
  async after(trial) {
    for (const phone of phones(6)) await trial.call('POST', `broadcasts/${trial.id}/opens`, phone);
    await until('the tubes are empty', async () =>
      (await trial.call('GET', '/v1/tubes')).tubes.every(({ pending }) => pending === 0),
    );
    const arrived = trial.simulator.counts();
    for (const { token } of bystanders(trial, 6)) assert.equal(arrived.get(token), 1, 'A personal push');
    assert.equal((await trial.call('GET', 'subscribers/totals')).active, trial.size + 6);
    const { broadcasts } = await trial.call('GET', 'broadcasts');
    assert.deepEqual(
      broadcasts.map(({ opened }) => opened),
      [6],
    );

    const kinds = [...(proxies.get(trial)?.kinds ?? [])];
    const scripts = ['start', 'take scan', 'settle scan', 'take send', 'settle send', 'settle send touch', 'permit'];
    for (const script of [
      ...scripts,
      'put-shares',
      'kick',
      'open',
      'transact HSET PEXPIRE ZADD XADD PUBLISH ZREMRANGEBYSCORE',
    ]) {
      assert(
        kinds.some(([kind]) => kind === script),
        `No ${script} was cut, only: ${kinds.map(([kind]) => kind)}`,
      );
    }
    trial.measure('kinds of call cut', kinds.length);
    trial.measure(
      'cuts',
      kinds.reduce((sum, [, { cuts }]) => sum + cuts, 0),
    );
  },
};

export const outOfMemory: Scenario = {
  name: 'out-of-memory',
  fault: 'Redis out of memory',
  workers: 1,
  async before(trial) {
    await trial.register(bystanders(trial, 3));
  },
  async midway(trial) {
    const { client } = await trial.redis();
    const later = await trial.fire({ audience: 'all', undoSeconds: 300 });
    await client.config('SET', 'maxmemory', '100kb');
    await assert.rejects(client.set('probe', 1), /OOM/);
    await until('the API has noticed', async () => (await trial.request(...newWork(trial)[1])).status === 503);
    await assertRefused(trial, newWork(trial), 'out-of-memory');

    await trial.call('POST', `broadcasts/${later}/cancel`);
    assert.equal((await trial.follow(later)).state, 'cancelled');
    const { token } = bystanders(trial, 3)[2];
    await trial.call('DELETE', `subscribers?token=${token}`);
    assert.deepEqual((await trial.call('GET', `subscribers?token=${token}`)).subscribers, []);
    // A node must be able to start, or a crash now would strand the running work.
    await trial.addWorker();
  },
  async after(trial) {
    assert.doesNotMatch(trial.log, /OOM/);
    await (await trial.redis()).client.config('SET', 'maxmemory', '0');
    for (const request of newWork(trial)) await trial.call(...request);
  },
};

/** Pages that a sender and a scan will read, and find to be of the wrong type. */
const SPOILT_PAGES = [
  keys.addresses({ app: 'news', platform: 'ios', shard: 0 }, 0),
  keys.profiles({ app: 'news', platform: 'android', shard: 1 }, 0),
];

async function spoil(trial: Trial, pages: string[]) {
  const { client } = await trial.redis();
  for (const key of pages) await client.multi().rename(key, `${key}:aside`).set(key, 'spoilt').exec();
}

export const buriedBatch: Scenario = {
  name: 'buried-batch',
  fault: 'A batch and a scan that always throw, repaired and kicked',
  before: (trial) => spoil(trial, SPOILT_PAGES),
  async atOnce(trial) {
    const allBuried = () => Promise.all([trial.problem(/^ios: .*buried/), trial.problem(/^android: .*buried/)]);
    const tries = () => trial.log.match(/job failed/g)?.length ?? 0;
    await allBuried();
    // Small batches can divide a page between several jobs.
    await until('each job is buried after five tries', () => tries() === 5 * trial.status.buried);
    const { buried } = trial.status;
    trial.measure('jobs buried', buried);

    await trial.call('POST', `broadcasts/${trial.id}/kick`);
    await until('they are buried again', () => tries() === 10 * buried && trial.status.buried === buried);
    const { client } = await trial.redis();
    for (const key of SPOILT_PAGES) await client.rename(`${key}:aside`, key);
    await until('a kick takes', async () => (await trial.call('POST', `broadcasts/${trial.id}/kick`)).buried === 0);
  },
  after: async ({ status }) => assert.deepEqual(status.problems, []),
};

export const buriedForGood: Scenario = {
  name: 'buried-for-good',
  fault: 'A batch that always throws, until the broadcast expires',
  broadcast: { ttlSeconds: 25 },
  before: (trial) => spoil(trial, SPOILT_PAGES.slice(0, 1)),
  atOnce: (trial) => trial.problem(/^ios: .*buried/),
  mayEnd: 'failed',
  async after(trial) {
    assert.deepEqual(
      trial.status.reasons.map(({ reason }) => reason),
      ['Buried'],
    );
    assert.equal((await trial.request('POST', `broadcasts/${trial.id}/kick`)).status, 409);
  },
};
