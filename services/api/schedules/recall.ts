// Takes a change of a schedule to the occurrences that it has made already.
import type { App } from '../../../shared/config/config.ts';
import type { Broadcast } from '../../../shared/domain/broadcasts/broadcast.ts';
import { totalOf } from '../../../shared/domain/broadcasts/broadcast.ts';
import { isRunning } from '../../../shared/domain/broadcasts/lifecycle.ts';
import { reachesMore, type Story, withEvent, withMember } from '../../../shared/domain/broadcasts/story.ts';
import { isSame } from '../../../shared/domain/common/values.ts';
import { countsOf } from '../../../shared/domain/packed/ledger.ts';
import { hasSamePlans, isStillWanted } from '../../../shared/domain/schedules/occurrences.ts';
import { isToCome, turnAt } from '../../../shared/domain/schedules/rhythm.ts';
import type { Occurrence, Schedule } from '../../../shared/domain/schedules/schedule.ts';
import { readScheduleZones } from '../../../shared/firing/occurrences.ts';
import type { StepWithLists } from '../../../shared/store/audiences/new-lists.ts';
import { checkApproval } from '../../../shared/store/broadcasts/approval.ts';
import { readBroadcasts, readLedgers, readStory, stageStory } from '../../../shared/store/broadcasts/broadcasts.ts';
import { basisIn } from '../broadcasts/basis.ts';
import { prepareEdit } from '../broadcasts/edit.ts';
import type { Context } from '../context.ts';

function stopped(story: Story, now: number): Story {
  return story.filter(reachesMore).reduce((changed, { id }) => withEvent(changed, id, 'cancel', now), story);
}

/** Adds to `step` what becomes of the occurrences of `before` under `next`, and gives them as they are then. */
export async function stageOccurrenceChanges(
  context: Context,
  app: App,
  step: StepWithLists,
  before: Schedule,
  next: Schedule | undefined,
): Promise<Occurrence[]> {
  const { store } = context;
  const now = store.clock.now();

  async function stageNewContent(
    schedule: Schedule,
    occurrence: Occurrence,
    story: Story,
    head: Broadcast,
  ): Promise<Occurrence> {
    const { broadcast, name, updatedBy: firedBy, authors } = schedule;
    if (hasSamePlans(before.broadcast, broadcast)) {
      const changes = {
        ...(!isSame(before.broadcast.message, broadcast.message) && { message: broadcast.message }),
        ...(before.broadcast.label !== broadcast.label && { label: broadcast.label ?? name }),
      };
      if (Object.keys(changes).length === 0) return occurrence;
      const rewritten = await prepareEdit(context, app, basisIn(context, story, head.id), changes, {
        firedBy,
        authors,
      });
      const checked = await checkApproval(store, app, withMember(story, rewritten), head.id);
      stageStory(step, store, story, await step.storyApart(story, checked));
      return occurrence;
    }
    const { sent } = countsOf(totalOf(await readLedgers(store, head)));
    const turn = turnAt(occurrence.timezone, occurrence.time);
    if (sent > 0 && !isToCome(schedule, turn, await readScheduleZones(context, app), now)) return occurrence;
    stageStory(step, store, story, stopped(story, now));
    return { ...occurrence, recalledAt: now, retryAt: now };
  }

  async function follow(occurrence: Occurrence, head: Broadcast | undefined): Promise<Occurrence> {
    const story = head ? await readStory(store, head) : [];
    if (!isStillWanted(next, occurrence)) {
      if (!story.some(reachesMore)) return { ...occurrence, retryAt: undefined };
      stageStory(step, store, story, stopped(story, now));
      return { ...occurrence, recalledAt: now, retryAt: undefined };
    }
    if (occurrence.retryAt !== undefined) return { ...occurrence, retryAt: now };
    // One that has a correction or a winner is in an editor's hands.
    if (!head || !isRunning(head) || story.at(-1)?.id !== head.id || isSame(before.broadcast, next.broadcast))
      return occurrence;
    return stageNewContent(next, occurrence, story, head);
  }

  const heads = await readBroadcasts(
    store,
    app.name,
    before.occurrences.flatMap(({ ids }) => ids.slice(-1)),
  );
  const byId = new Map(heads.map((head) => [head.id, head]));
  return Promise.all(before.occurrences.map((occurrence) => follow(occurrence, byId.get(occurrence.ids.at(-1) ?? ''))));
}
