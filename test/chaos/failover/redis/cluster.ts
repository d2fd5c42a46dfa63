import {
  allSay,
  type ClusterNode,
  formCluster,
  HOST,
  IMPATIENT_MS,
  isMaster,
  LOGIN,
  PATIENT_MS,
  setNodeTimeouts,
  startClusterNode,
} from '../../../redis/servers.ts';
import { type Fleet, until } from '../../fleet.ts';
import { type Node, startNode } from './node.ts';
import type { ReplyLoss } from './reply-loss.ts';
import { inStep, promoted, type Topology } from './topology.ts';

const MASTERS = 3;
/** Redis gives a planned failover up after 5 seconds. */
const HAND_OVER_MS = 6000;
/** A replica takes over only when it is told that it may, however long its link was down, and keeps to its master. */
const SETTINGS = [
  'cluster-replica-no-failover yes',
  'cluster-replica-validity-factor 0',
  'cluster-migration-barrier 9',
];

export async function clusterTopology(fleet: Fleet, replyLoss: ReplyLoss, replicas: number): Promise<Topology> {
  const start = () =>
    startNode(fleet, replyLoss, (port) =>
      startClusterNode(fleet, [...SETTINGS, `cluster-announce-port ${port}`, `replica-announce-port ${port}`], false),
    );
  const startGroup = () => Promise.all(Array.from({ length: 1 + replicas }, start));
  const groups = await Promise.all(Array.from({ length: MASTERS }, startGroup));
  const [nodes, masters] = [groups.flat(), groups.map(([master]) => master)];

  /** News spreads, and votes may be cast again, at a pace that follows from the time-out. */
  async function briskly(among: ClusterNode[], work: () => Promise<unknown>) {
    await setNodeTimeouts(among, IMPATIENT_MS);
    await work();
    await setNodeTimeouts(among, PATIENT_MS);
    await allSay(among, 'the cluster is whole', 'INFO', /cluster_state:ok/);
  }
  const allKnow = (replica: ClusterNode, master: ClusterNode) =>
    allSay(nodes, 'all know the replica', 'NODES', new RegExp(`^${replica.id} \\S+ \\S*slave\\S* ${master.id}`, 'm'));

  const firstOwner = await formCluster(nodes, masters);
  await briskly(nodes, async () => {
    for (const [master, ...others] of groups)
      for (const replica of others) await replica.cluster('REPLICATE', master.id);
    for (const [master, ...others] of groups) for (const replica of others) await allKnow(replica, master);
  });
  await Promise.all(groups.map(inStep));
  const control = firstOwner(Number(await nodes[0].cluster('KEYSLOT', 'salvo:{control}:format')));

  return {
    url: `redis+cluster://${LOGIN}${masters.map(({ publicPort }) => `${HOST}:${publicPort}`).join(',')}`,
    groups: groups.sort(([one], [other]) => Number(other === control) - Number(one === control)),
    choose: ([master]: Node<ClusterNode>[], heir: Node<ClusterNode>) => allKnow(heir, master),
    async handOver(heir: Node<ClusterNode>) {
      let askedAt = 0;
      await briskly(nodes, () =>
        until('the replica is promoted', async () => {
          if (Date.now() < askedAt + HAND_OVER_MS) return isMaster(heir);
          askedAt = Date.now();
          await heir.cluster('FAILOVER').catch(() => {});
        }),
      );
    },
    async replace(master, heir) {
      await heir.client.config('SET', 'cluster-replica-no-failover', 'no');
      await briskly(
        nodes.filter((node) => node !== master),
        () => promoted(heir),
      );
      await heir.client.config('SET', 'cluster-replica-no-failover', 'yes');
    },
    rejoin: (dead) => dead.startAgain([]),
  };
}
