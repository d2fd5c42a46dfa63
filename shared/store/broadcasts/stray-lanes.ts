// A failover can lose the record of a lane, or bring back a lane that was discarded.
import { groupBy } from '../../domain/common/values.ts';
import type { Database } from '../database.ts';
import { keys, type Lane } from '../keys.ts';
import { discard, readLanes, readPlannedAt } from '../tubes/lanes.ts';
import { readControls } from './broadcasts.ts';

/** No coordinator will look after the lanes of a record that is gone, or has been cleared. */
const isOver = (stamp: string | null | undefined): boolean => !stamp || JSON.parse(stamp).cleared === true;

export async function discardIfStray(db: Database, lane: Lane): Promise<void> {
  // In this order, a lane that a new record takes over meanwhile is spared.
  const plannedAt = await readPlannedAt(db, lane);
  const [stamp] = (await readControls(db, [{ app: lane.app, id: lane.name }])).stamps;
  if (!isOver(stamp)) return;
  if (!stamp) await db.redis.del(keys.opens(lane.app, lane.shard, lane.name));
  await discard(db, lane, plannedAt);
}

/** A lane that has no work left is in no agenda, so only this finds it. */
export async function sweepStrayLanes(db: Database): Promise<void> {
  const lanes = (await Promise.all(db.shards.map((shard) => readLanes(db, shard)))).flat();
  const groups = [...groupBy(lanes, ({ app, name }) => `${app} ${name}`).values()] as [Lane, ...Lane[]][];
  const { stamps } = await readControls(
    db,
    groups.map(([{ app, name }]) => ({ app, id: name })),
  );
  for (const group of groups.filter((_group, at) => isOver(stamps[at]))) {
    await Promise.all(group.map((lane) => discardIfStray(db, lane)));
  }
}
