// Walks a broadcast from its timer to its end. Every step can be repeated after a crash, or by two nodes at once.

import { isInReview } from '../../shared/domain/broadcasts/approval.ts';
import { type Broadcast, controlOf, isUnlisted, totalOf } from '../../shared/domain/broadcasts/broadcast.ts';
import { allows, PHASES } from '../../shared/domain/broadcasts/phase.ts';
import { after, memberOf, type Story, withMember } from '../../shared/domain/broadcasts/story.ts';
import { DAY_MS } from '../../shared/domain/common/clock.ts';
import { countsOf } from '../../shared/domain/packed/ledger.ts';
import { mayGrow } from '../../shared/domain/time/late-joiners.ts';
import { lastExpiry } from '../../shared/domain/time/timing.ts';
import { admit } from '../../shared/store/broadcasts/approval.ts';
import {
  deleteStory,
  lanesOf,
  readBroadcast,
  readLedgers,
  readStory,
  writeStory,
} from '../../shared/store/broadcasts/broadcasts.ts';
import { type CoordinatorJob, claimCoordinator, moveCoordinator } from '../../shared/store/broadcasts/coordinators.ts';
import { warmWakeup } from '../../shared/store/nodes/doorbell.ts';
import { untilWritten } from '../../shared/store/redis/retry.ts';
import { discard, driveLanes } from '../../shared/store/tubes/tubes.ts';
import type { WorkerNode } from './node/node.ts';
import { announceReview } from './webhooks/review-notice.ts';
import { announce } from './webhooks/webhooks.ts';

const WARM_UP_MS = 15_000;
/** The last ack calls the coordinator. This look is for when that node died in between. */
const CHECK_MS = 5000;

/** When to look again, if ever, and what to tell the workers. */
interface Next {
  dueAt?: number;
  wakeup?: string;
}

async function clear(node: WorkerNode, broadcast: Broadcast): Promise<void> {
  const { store } = node;
  const { id, app, phase, summary = {} } = broadcast;
  const { state, hasStarted } = PHASES[phase];
  if (hasStarted) await Promise.all(lanesOf(store, broadcast).map((lane) => discard(store, lane)));
  if (isUnlisted(broadcast)) return;
  const counts = countsOf(totalOf(summary));
  await announce(node, app, 'broadcast.finished', { id, state, counts }, id);
}

/** A story leaves the history whole, when its last broadcast has been over for long enough. */
async function expire(node: WorkerNode, story: Story): Promise<Next> {
  const now = node.now();
  const endedAt = Math.max(...story.map(({ finishedAt = now }) => finishedAt));
  const dueAt = Math.round(endedAt + node.config().historyDays * DAY_MS);
  if (now < dueAt) return { dueAt };
  if (!story.every(({ cleared }) => cleared)) return { dueAt: now + CHECK_MS };
  await deleteStory(node.store, story);
  return {};
}

/** Takes one step. Gives the story as it should now be stored, or says when there will be more to do. */
async function advance(node: WorkerNode, story: Story, id: string): Promise<Story | Next> {
  const { store } = node;
  const [broadcast, now] = [memberOf(story, id), node.now()];
  if (broadcast.cleared) return expire(node, story);
  if (broadcast.finishedAt) {
    await clear(node, broadcast);
    return withMember(story, { ...broadcast, cleared: true });
  }
  if (isInReview(broadcast) && broadcast.review && !broadcast.review.isAnnounced) {
    await announceReview(node, broadcast);
    return withMember(story, { ...broadcast, review: { ...broadcast.review, isAnnounced: true } });
  }
  if (allows(broadcast, 'finish')) {
    const cancelled = controlOf(broadcast) === 'cancel';
    if (!(await driveLanes(store, lanesOf(store, broadcast), cancelled, mayGrow(broadcast))))
      return { dueAt: now + CHECK_MS };
    const summary = await readLedgers(store, broadcast);
    return after(withMember(story, { ...broadcast, summary }), id, 'finish', node.now());
  }
  const { startsAt } = broadcast.delivery;
  if (isInReview(broadcast)) {
    // An approval calls the coordinator again. Without one, it ends when it has nothing left to send.
    const lapsesAt = lastExpiry(broadcast.delivery);
    return now >= lapsesAt ? after(story, id, 'cancel', now) : { dueAt: lapsesAt };
  }
  if (now >= startsAt) return admit(store, node.appOf(broadcast.app), story, id);
  return now >= startsAt - WARM_UP_MS
    ? { dueAt: startsAt, wakeup: warmWakeup(broadcast.app) }
    : { dueAt: startsAt - WARM_UP_MS };
}

/** Takes steps until there is nothing to do for now. False if someone else has changed the story meanwhile. */
async function walk(node: WorkerNode, story: Story, id: string): Promise<Next | false> {
  const step = await advance(node, story, id);
  if (!Array.isArray(step)) return step;
  const written = await writeStory(node.store, story, step, id);
  return written ? walk(node, written, id) : false;
}

export async function coordinate(node: WorkerNode, due: CoordinatorJob): Promise<void> {
  const job = await claimCoordinator(node.store, due);
  if (!job) return;
  const { dueAt, wakeup } = await untilWritten<Next>('broadcast', async () => {
    const broadcast = await readBroadcast(node.store, job.app, job.id);
    return broadcast ? walk(node, await readStory(node.store, broadcast), job.id) : {};
  });
  await moveCoordinator(node.store, job, dueAt, wakeup);
}
