// Plays one failover, and notes when each part of it happened.
import { setTimeout as sleep } from 'node:timers/promises';
import { isMaster, replicationOffset } from '../../../redis/servers.ts';
import { until } from '../../fleet.ts';
import type { LinkFault } from './node.ts';
import { inStep, type Topology } from './topology.ts';

const LEAST_LOST_WRITES = 10;

export interface Plan {
  /** Which master. Default: 0, the control master. */
  group?: number;
  /** Which of its replicas takes over. Default: 0. */
  heir?: number;
  isPlanned?: boolean;
  /** For at least this long before the kill, the heir gets nothing. */
  gapMs?: number;
  fault?: LinkFault;
  /** The gap is the heir's alone, so another replica has what is lost. */
  sparesOthers?: boolean;
  /** How long the death goes unnoticed, beyond the short time-outs that are used here. */
  outageMs?: number;
  /** Starts with the gap, or else with the failover. */
  meanwhile?(): Promise<unknown>;
  /** The gap also lasts until this holds. Default: until it has some writes to lose. */
  isRipe?(): boolean;
}

export interface Failover {
  plan: Plan;
  /** From here on, what the master writes may be lost. */
  startedAt: number;
  killedAt?: number;
  /** The heir has taken over, and the old master takes no more writes. */
  endedAt: number;
  /** Of the clients' writes, and of the stream to the heir. */
  lostWrites: number;
  lostBytes: number;
}

/** Adds to `failovers` as soon as it begins. Afterwards the old master is a replica, and has caught up. */
export async function failOver(topology: Topology, plan: Plan, failovers: Failover[]) {
  const group = topology.groups[plan.group ?? 0];
  const [master, ...replicas] = group;
  const heir = replicas[plan.heir ?? 0];
  await topology.choose(group, heir);
  await inStep(group);
  const failover: Failover = { plan, startedAt: Date.now(), endedAt: Infinity, lostWrites: 0, lostBytes: 0 };
  failovers.push(failover);
  if (plan.gapMs)
    for (const replica of plan.sparesOthers ? [heir] : replicas) master.breakLink(replica, plan.fault ?? 'cut');

  async function byPlan() {
    await topology.handOver(heir);
    await until('the old master has stepped down', async () => !(await isMaster(master)));
    failover.endedAt = Date.now();
  }

  async function byKill() {
    await sleep(plan.gapMs ?? 0);
    await until(
      'the gap has been used',
      () => plan.isRipe?.() ?? (!plan.gapMs || master.writesInGap() >= LEAST_LOST_WRITES),
    );
    const written = await replicationOffset(master);
    failover.lostWrites = master.writesInGap();
    await master.kill();
    failover.killedAt = Date.now();
    failover.lostBytes = Math.max(0, written - (await replicationOffset(heir)));
    await sleep(plan.outageMs ?? 0);
    await topology.replace(master, heir);
    failover.endedAt = Date.now();
    await topology.rejoin(master, heir);
  }

  await Promise.all([plan.isPlanned ? byPlan() : byKill(), plan.meanwhile?.()]);
  group.sort((one, other) => Number(other === heir) - Number(one === heir));
  await inStep(group);
  return failover;
}
