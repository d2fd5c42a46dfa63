// Approving a broadcast, and finding those that wait for it.
import type { App } from '../../../shared/config/config.ts';
import type { Caller } from '../../../shared/domain/access/access.ts';
import {
  type Author,
  approverRefusal,
  isInReview,
  type Reach,
  released,
  thresholdFor,
} from '../../../shared/domain/broadcasts/approval.ts';
import { hasHold, isAhead } from '../../../shared/domain/broadcasts/lifecycle.ts';
import { withMember } from '../../../shared/domain/broadcasts/story.ts';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { lastExpiry } from '../../../shared/domain/time/timing.ts';
import { countReach } from '../../../shared/store/broadcasts/approval.ts';
import { readBroadcast } from '../../../shared/store/broadcasts/broadcasts.ts';
import { readBasis } from '../broadcasts/basis.ts';
import { assertRunning, type Controlled, changeStory } from '../broadcasts/control.ts';
import type { Context } from '../context.ts';

/** Approving a revision that is approved changes nothing. */
export function approve(context: Context, app: App, id: string, revision: number, caller: Caller): Promise<Controlled> {
  return changeStory(context, app, id, ({ story, target, now }) => {
    const refusal = target.review && approverRefusal(app.approval, target.authors ?? [], caller);
    if (refusal) throw new SalvoError('forbidden', refusal);
    if (revision !== target.revision) {
      throw new SalvoError(
        'conflict',
        `revision: it is at ${target.revision} now. Read it again before you approve it.`,
      );
    }
    if (target.review?.approval) return story;
    assertRunning(target, 'There is nothing left to approve.');
    if (!isInReview(target)) {
      const advice = hasHold(target, 'count') ? ' It may do so once its audience has been counted.' : '';
      throw new SalvoError('conflict', `This broadcast does not wait for approval.${advice}`);
    }
    if (now >= lastExpiry(target.delivery)) {
      throw new SalvoError('conflict', 'Its pushes have expired while it waited for approval. Fire it again.');
    }
    return withMember(story, released(target, now, caller.name));
  });
}

export async function reachOf(context: Context, app: App, id: string, signal?: AbortSignal): Promise<Reach> {
  const { story } = await readBasis(context, app, id);
  return { count: await countReach(context.store, app, story, id, Infinity, signal) };
}

/** A running event's updates need no approval. But a start carries the newest state, which must be the one reviewed. */
export async function assertMayUpdateLive({ store }: Context, app: App, id: string, authors: Author[]): Promise<void> {
  const start = app.approval && authors.length > 0 ? await readBroadcast(store, app.name, id) : undefined;
  if (!start || !isAhead(start) || !(start.review || hasHold(start, 'count'))) return;
  throw new SalvoError('conflict', 'This live event can be updated once its start has been approved and has gone out.');
}

/** For what cannot wait in review: personal pushes and test sends. */
export function assertBelowThreshold({ approval }: App, authors: Author[], devices: number): void {
  const above = thresholdFor(approval, authors);
  if (devices <= above) return;
  throw new SalvoError(
    'forbidden',
    `This would reach ${devices} devices, and more than ${above} need approval. Fire it as a broadcast with audience.userIds.`,
  );
}
