// A broadcast that waits is not looked at. These find the few whose coordinators should have been called, and were not.
import { groupBy } from '../../../shared/domain/common/values.ts';
import type { Database } from '../../../shared/store/database.ts';
import type { Lane } from '../../../shared/store/keys.ts';
import { readDoubtMs } from '../../../shared/store/masters/record.ts';
import { wakeTimer, wakeTimersUntil } from '../../../shared/store/nodes/timers.ts';
import { readAgenda } from '../../../shared/store/tubes/agenda.ts';
import { readLanes } from '../../../shared/store/tubes/lanes.ts';
import { partsOf } from '../../../shared/store/tubes/queues.ts';
import { IDLE_LOOK_MS } from '../coordinator.ts';

const broadcastOf = ({ app, name }: Lane): string => `${app}/${name}`;

/** The last ack calls the coordinator. This does so if that node died in between. */
export async function wakeDrained(db: Database): Promise<void> {
  const lanes = (await Promise.all(db.shards.map((shard) => readLanes(db, shard)))).flat();
  if (lanes.length === 0) return;
  const agenda = (await Promise.all(db.shards.map((shard) => readAgenda(db, shard, '+inf')))).flat();
  const open = agenda.filter(({ queue }) => partsOf(queue).kind !== 'rejected');
  const withWork = new Set(open.map(({ lane }) => broadcastOf(lane)));
  for (const [broadcast, [lane]] of groupBy(lanes, broadcastOf)) {
    if (lane && !withWork.has(broadcast)) await wakeTimer(db, { kind: 'broadcast', app: lane.app, id: lane.name });
  }
}

/** Returns a function to call often. A failover can lose a lane's start, a cancel, or a call to a coordinator. */
export function wakeAfterDoubt(db: Database): () => Promise<void> {
  let seenMs = 0;
  return async () => {
    const doubtMs = await readDoubtMs(db);
    if (doubtMs !== seenMs) await wakeTimersUntil(db, 'broadcast', db.clock.now() + 2 * IDLE_LOOK_MS);
    seenMs = doubtMs;
  };
}
