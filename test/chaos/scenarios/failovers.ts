// Random clients, through a series of failovers and lost replies.
import { setTimeout as sleep } from 'node:timers/promises';
import { every } from '../failover/clients/pace.ts';
import { SCORE_MARKER } from '../failover/clients/score-feed.ts';
import { traffic } from '../failover/clients/traffic.ts';
import type { Drill, FailoverScenario } from '../failover/drill.ts';
import type { Plan } from '../failover/redis/failover.ts';
import { until } from '../fleet.ts';

const LOST_REPLIES = 12;
const LOSS_MS = 300;

type Step = (drill: Drill) => Promise<unknown>;

/** Loses replies from Redis to Salvo, and from Salvo to its clients. */
const lostReplies: Step = async ({ replyLoss, caller, dice }) => {
  const [fromRedis, fromSalvo] = [replyLoss.lost, caller.counts.lostReplies];
  const stop = new AbortController();
  caller.losesReplies = true;
  // Most scripts are a worker's, so some losses are aimed at those that have a client's words in them.
  const markers = ['', '', 'Send ', SCORE_MARKER, '-u0', '-u1'];
  const losing = every(LOSS_MS, stop.signal, async () => replyLoss.loseNext(dice.pick(markers)));
  const isEnough = () => Math.min(replyLoss.lost - fromRedis, caller.counts.lostReplies - fromSalvo) >= LOST_REPLIES;
  await until('enough replies have been lost', isEnough).finally(() => stop.abort());
  await losing;
  replyLoss.stop();
  caller.losesReplies = false;
};

type Master = 'control' | 'other';

function failover(master: Master, plan: (drill: Drill) => Plan): Step {
  return (drill) => {
    const { dice, topology, scenario } = drill;
    const group = master === 'control' ? 0 : 1 + dice.below(topology.groups.length - 1);
    return drill.failOver({ group, heir: dice.below(scenario.replicas), ...plan(drill) });
  };
}

const planned = (master: Master) => failover(master, () => ({ isPlanned: true }));
const kill = (master: Master) => failover(master, () => ({}));
const gap = (master: Master, sparesOthers = false) =>
  failover(master, ({ dice }) => ({
    gapMs: 2000 + dice.below(2000),
    fault: dice.pick(['cut', 'stall']),
    sparesOthers,
  }));

function randomRun(name: string, replicas: number, fault: string, steps: Step[]): FailoverScenario {
  return {
    name,
    fault: `Random clients, with ${replicas === 1 ? 'one replica' : 'two replicas'}, through ${fault}`,
    topology: name.startsWith('cluster') ? 'cluster' : 'sentinel',
    replicas,
    households: 40 * steps.length,
    triesEveryRule: true,
    async play(drill) {
      await drill.feed.start();
      const stop = new AbortController();
      const faults = async () => {
        const left = [...steps];
        while (left.length > 0) {
          await drill.rest();
          await left.splice(drill.dice.below(left.length), 1)[0](drill);
        }
        // Changes that follow a failover meet what it left behind.
        await sleep(2000);
      };
      await Promise.all([traffic(drill, stop.signal), faults().finally(() => stop.abort())]);
    },
  };
}

const ALL = 'planned failovers, kills, gaps and lost replies';
const onSentinel = [planned('control'), kill('control'), gap('control'), lostReplies];
const onCluster = [...onSentinel, planned('other'), kill('other'), gap('other')];

export const sentinelShort = randomRun('sentinel-short', 2, 'a planned failover and a gap', [
  planned('control'),
  gap('control', true),
]);
export const clusterShort = randomRun('cluster-short', 1, 'two gaps and lost replies', [
  gap('control'),
  gap('other'),
  lostReplies,
]);
export const sentinelOne = randomRun('sentinel-one-replica', 1, ALL, [...onSentinel, gap('control')]);
export const sentinelTwo = randomRun('sentinel-two-replicas', 2, ALL, [...onSentinel, gap('control', true)]);
export const clusterOne = randomRun('cluster-one-replica', 1, ALL, onCluster);
export const clusterTwo = randomRun('cluster-two-replicas', 2, ALL, [...onCluster, gap('other', true)]);

/** If this fails too, the cause is not a failover. */
export const noFault: FailoverScenario = {
  ...randomRun(
    'cluster-no-fault',
    1,
    'no fault at all',
    Array(3).fill((drill: Drill) => drill.rest()),
  ),
  triesEveryRule: false,
};
