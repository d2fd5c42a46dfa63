// The later passes of a local-time broadcast's scan. Its first pass marks every match, so these know who is new.

import type { Profile } from '../../../shared/domain/packed/rows.ts';
import { clockTest, comesBetween, nextRescan } from '../../../shared/domain/time/late-joiners.ts';
import type { Delivery } from '../../../shared/domain/time/timing.ts';
import { idsOf } from '../../../shared/store/audiences/plan.ts';
import { readLoggedMarks } from '../../../shared/store/deliveries/logs.ts';
import type { Lane } from '../../../shared/store/keys.ts';
import { readIdCounter } from '../../../shared/store/subscribers/id-ranges.ts';
import { readZones } from '../../../shared/store/subscribers/totals.ts';
import { type Chain, chainJob } from '../../../shared/store/tubes/chains.ts';
import { type Put, placeOf } from '../../../shared/store/tubes/jobs.ts';
import type { WorkerNode } from '../node/node.ts';

async function zonesOf(node: WorkerNode, { app }: Lane): Promise<string[]> {
  const { timezone, rejected } = node.appOf(app);
  return [timezone, ...(await readZones(node.store, app, rejected))];
}

/** The job that wakes for the next pass, unless the time has come in every zone by `since`. */
export async function laterPass(node: WorkerNode, lane: Lane, delivery: Delivery, since: number): Promise<Put[]> {
  const dueAt = nextRescan(delivery, await zonesOf(node, lane), since);
  return dueAt ? [{ queue: 'scan', job: chainJob({ afterId: 0, since }), dueAt }] : [];
}

/** Fixes the bounds of a pass that has woken. It has nothing to read unless the time has come somewhere. */
export async function beginPass(node: WorkerNode, lane: Lane, delivery: Delivery, since: number): Promise<Chain> {
  const until = node.now();
  const [zones, { afterId, lastId }] = await Promise.all([
    zonesOf(node, lane),
    readIdCounter(node.store.redis, placeOf(lane)),
  ]);
  const hasCome = zones.some((zone) => comesBetween(delivery, zone, since, until));
  return { afterId, endId: hasCome ? lastId : afterId, since, until };
}

/** Those of `profiles` whose time this pass is for, and whom no earlier one has matched. */
export async function newcomersIn(
  node: WorkerNode,
  lane: Lane,
  delivery: Delivery,
  { since = 0, until = 0 }: Chain,
  profiles: Profile[],
): Promise<Profile[]> {
  const isDue = clockTest(delivery, node.appOf(lane.app).timezone, since, until);
  const due = profiles.filter(({ clock }) => isDue(clock));
  const markOf = await readLoggedMarks(node.store, lane, idsOf(due));
  return due.filter(({ id }) => !markOf(id).label);
}
