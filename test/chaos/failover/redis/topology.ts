import { caughtUp, isMaster } from '../../../redis/servers.ts';
import { until } from '../../fleet.ts';
import type { Node } from './node.ts';

/** A master, first, and its replicas. */
export type Group = Node[];

/** What differs between Sentinel and Cluster. */
export interface Topology {
  url: string;
  /** The first has Salvo's shared keys, those under `salvo:{control}:`. */
  groups: Group[];
  /** Lets only `heir` take over, whichever replica has the most. */
  choose(group: Group, heir: Node): Promise<unknown>;
  /** A planned failover. */
  handOver(heir: Node): Promise<unknown>;
  /** Lets the death of `master` be noticed, and waits until `heir` has its place. */
  replace(master: Node, heir: Node): Promise<unknown>;
  /** Starts a dead master again, without its data, to be a replica of `heir`. */
  rejoin(dead: Node, heir: Node): Promise<unknown>;
}

export const promoted = (heir: Node) => until('the replica is promoted', () => isMaster(heir));

export async function inStep([master, ...replicas]: Group) {
  const isLinked = new RegExp(`master_port:${master.publicPort}\\s+master_link_status:up`);
  for (const replica of replicas) {
    await until('the replica follows its master', async () => isLinked.test(await replica.client.info('replication')));
    await caughtUp(master, replica);
  }
}
