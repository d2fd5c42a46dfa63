// Looks at the schedules that are due. Two nodes may do so at once: the slower one's step fails.
import { MINUTE_MS } from '../../../shared/domain/common/clock.ts';
import { advanced, dueAtOf } from '../../../shared/firing/occurrences.ts';
import { StepWithLists } from '../../../shared/store/audiences/new-lists.ts';
import { readDueSchedules, readSchedule, stageSchedule } from '../../../shared/store/broadcasts/schedules.ts';
import type { WorkerNode } from '../node/node.ts';

/** The config file may change what is due: an app may come back, or begin to need approval. */
const LOOK_AGAIN_MS = 5 * MINUTE_MS;

async function step(node: WorkerNode, name: { app: string; name: string }): Promise<void> {
  const { store } = node;
  for (let lookAt = 0; lookAt <= node.now() && !node.stopping; ) {
    const [before, app] = [await readSchedule(store, name.app, name.name), node.config().apps.get(name.app)];
    const writes = new StepWithLists(store);
    if (!before || before.paused) {
      await stageSchedule(writes, name, before, before).commit(store.redis, 'running-work');
      return;
    }
    const after = app ? await advanced(node, app, writes, before) : before;
    lookAt = Math.min(app ? dueAtOf(app, after) : Infinity, node.now() + LOOK_AGAIN_MS);
    // Making a broadcast has checked for room. Without room, the note that says so must still be stored.
    if (!(await stageSchedule(writes, name, before, after, lookAt).commit(store.redis, 'running-work'))) return;
  }
}

export async function stepDueSchedules(node: WorkerNode): Promise<void> {
  const steps = await Promise.allSettled((await readDueSchedules(node.store)).map((name) => step(node, name)));
  for (const result of steps) if (result.status === 'rejected') throw result.reason;
}
