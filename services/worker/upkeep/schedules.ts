// Makes the occurrences of a schedule that are due. If two nodes do so at once, the slower one's step fails.
import { MINUTE_MS } from '../../../shared/domain/common/clock.ts';
import { advanced, dueAtOf } from '../../../shared/firing/occurrences.ts';
import { StepWithLists } from '../../../shared/store/audiences/new-lists.ts';
import { readSchedule, stageSchedule } from '../../../shared/store/broadcasts/schedules.ts';
import type { Timer } from '../../../shared/store/nodes/timers.ts';
import type { WorkerNode } from '../node/node.ts';

/** The config file may change what is due: an app may come back, or begin to need approval. */
const LOOK_AGAIN_MS = 5 * MINUTE_MS;

/** Deals with one occurrence, and gives the time of the next look. */
export async function lookAtSchedule(node: WorkerNode, timer: Timer): Promise<number> {
  const { store } = node;
  const before = await readSchedule(store, timer.app, timer.id);
  if (!before || before.paused) return Infinity;
  const app = node.config().apps.get(timer.app);
  if (!app) return node.now() + LOOK_AGAIN_MS;
  const step = new StepWithLists(store);
  const after = await advanced(node, app, step, before);
  // Making a broadcast has checked for room. Without room, the note that says so must still be stored.
  if (!(await stageSchedule(step, before, before, after).commit(store.redis, 'running-work'))) return node.now();
  return Math.min(dueAtOf(app, after), node.now() + LOOK_AGAIN_MS);
}
