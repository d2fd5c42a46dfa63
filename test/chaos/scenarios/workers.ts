import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { type SalvoProcess, until } from '../fleet.ts';
import type { Scenario, Trial } from '../trial.ts';

const REPEATS_PER_PROCESS = 3000;
const ADOPTION_MS = 15_000;
const STOP_MS = 5000;

/** Stops every worker at a moment when they hold pushes, so that the fault cannot fall between two batches. */
async function freezeAtWork(trial: Trial) {
  const { client } = await trial.redis();
  const workers = [...trial.workers];
  await until('the workers hold a lease', async () => {
    for (const { child } of workers) child.kill('SIGSTOP');
    // What they had already sent to Redis runs first.
    await sleep(100);
    await client.ping();
    if ((await client.keys('*:send-leases')).length > 0) return true;
    for (const { child } of workers) child.kill('SIGCONT');
  });
  return workers;
}

/** Starts another worker, and times how long it takes to adopt what the others held. */
function awaitHeir(trial: Trial) {
  return trial.time('adoption', ADOPTION_MS, async () => {
    await trial.addWorker();
    await until('the work is adopted', () => trial.status.counts.repeated > 0 || trial.status.finishedAt);
  });
}

async function killAll(trial: Trial) {
  await Promise.all((await freezeAtWork(trial)).map(({ end }) => end('SIGKILL')));
  await awaitHeir(trial);
}

export const killWorker: Scenario = {
  name: 'kill-worker',
  fault: 'kill -9 of a worker',
  workers: 1,
  midway: killAll,
  maxRepeats: REPEATS_PER_PROCESS,
};

export const killOneOfThree: Scenario = {
  name: 'kill-one-of-three',
  fault: 'kill -9 of one worker while two carry on',
  workers: 3,
  midway: (trial) => (trial.workers[trial.draw(3)] as SalvoProcess).end('SIGKILL'),
  maxRepeats: REPEATS_PER_PROCESS,
};

export const killAtFullSpeed: Scenario = {
  ...killWorker,
  name: 'kill-at-full-speed',
  fault: 'kill -9 of a worker with as much in flight as it may have',
  flatOut: 5,
  faults: { latencyMs: 700 },
};

export const killAllWorkers: Scenario = {
  name: 'kill-all-workers',
  fault: 'kill -9 of every worker',
  workers: 3,
  midway: killAll,
  maxRepeats: 3 * REPEATS_PER_PROCESS,
};

/** Who had the push when the worker froze. */
const reachedAtFreeze = new WeakMap<Trial, Set<string>>();

export const frozenWorker: Scenario = {
  name: 'frozen-worker',
  fault: 'A worker frozen past its lease, then woken',
  workers: 1,
  maxRepeats: REPEATS_PER_PROCESS,
  async midway(trial) {
    const [sleeper] = (await freezeAtWork(trial)) as [SalvoProcess];
    const before = trial.simulator.stats();
    reachedAtFreeze.set(trial, new Set(trial.simulator.counts().keys()));
    await awaitHeir(trial);
    await until('the heir is sending', () => trial.simulator.stats().unique > before.unique + 100);
    sleeper.child.kill('SIGCONT');
  },
  async after(trial) {
    // It held whole batches, and may send on waking only what was already in its sockets.
    const late = [...trial.simulator.counts()].filter(
      ([token, count]) => count > 1 && !reachedAtFreeze.get(trial)?.has(token),
    );
    trial.measure('repeats after waking', late.length);
    assert(late.length < 200, `${late.length} repeats after waking`);
    await until('the woken worker is back', async () => (await trial.call('GET', '/v1/nodes')).nodes.length === 2);
  },
};

export const sigterm: Scenario = {
  name: 'sigterm',
  fault: 'SIGTERM to each worker in turn',
  faults: { latencyMs: 200 },
  async midway(trial) {
    for (const { end } of trial.workers) {
      assert.equal(await trial.time('stop', STOP_MS, () => end('SIGTERM')), 0);
      if (trial.workers.some(({ child }) => child.exitCode === null)) await trial.advance(0.1);
    }
    assert.deepEqual(await (await trial.redis()).client.keys('*-leases'), [], 'A lease was left to lapse');
    await trial.addWorker();
  },
};

export const sigtermAtFullSpeed: Scenario = {
  ...sigterm,
  name: 'sigterm-at-full-speed',
  fault: 'SIGTERM to workers with as much in flight as they may have',
  flatOut: 5,
  faults: { latencyMs: 700 },
};

export const joining: Scenario = {
  name: 'joining',
  fault: 'Two workers join',
  workers: 1,
  async atOnce(trial) {
    // Slow enough that there is work left however long they take to start.
    trial.configure({ news: trial.appFor(trial.simulator, trial.ratePerSecond / 4) });
    await Promise.all([trial.addWorker(), trial.addWorker()]);
    await until('all three have sent', async () => {
      const { nodes } = await trial.call('GET', '/v1/nodes');
      return nodes.filter(({ sent }) => sent > 0).length === 3;
    });
    trial.configure({ news: trial.app });
  },
};
