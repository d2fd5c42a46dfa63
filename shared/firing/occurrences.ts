// Makes a schedule's broadcasts. Each is stored in one step with the note that it was made, so it is made once.
import type { App } from '../config/config.ts';
import type { Origin } from '../domain/broadcasts/broadcast.ts';
import { idsOf, reachedNobody, reachesMore, type Story } from '../domain/broadcasts/story.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../domain/common/clock.ts';
import { digest } from '../domain/common/digest.ts';
import { SalvoError } from '../domain/common/errors.ts';
import { deliveryAt, sourceAt } from '../domain/schedules/occurrences.ts';
import { isToCome, type Turn, turnAfter, turnAt } from '../domain/schedules/rhythm.ts';
import type { Occurrence, Schedule } from '../domain/schedules/schedule.ts';
import { lastExpiry } from '../domain/time/timing.ts';
import type { StepWithLists } from '../store/audiences/new-lists.ts';
import { readBroadcasts, readStory } from '../store/broadcasts/broadcasts.ts';
import type { Firing } from './context.ts';
import { readActiveZones, stageProposal } from './prepare.ts';

/** An occurrence that may need approval is made this early, so that it can still leave on time. */
const REVIEW_LEAD_MS = HOUR_MS;
const RETRY_MS = MINUTE_MS;
/** Workers hear of a cancel within this. */
const RECALL_MS = SECOND_MS / 2;
export const OCCURRENCES_KEPT = 20;
const MISSED = 'No worker ran from its time until its TTL ended, so it was not sent.';

const leadOf = (app: App, { authors }: Schedule): number => (app.approval && authors.length > 0 ? REVIEW_LEAD_MS : 0);

/** When there is next something to do. */
export function dueAtOf(app: App, schedule: Schedule): number {
  const retries = schedule.occurrences.map(({ retryAt = Infinity }) => retryAt);
  return Math.min(turnAfter(schedule, schedule.doneUntil).firstAt - leadOf(app, schedule), ...retries);
}

/** The zones that count for whether a local time is still to come. */
export async function readScheduleZones(context: Firing, app: App): Promise<string[]> {
  return [app.timezone, ...(await readActiveZones(context, app))];
}

const expiryOf = ({ broadcast }: Schedule, occurrence: Occurrence): number =>
  lastExpiry(deliveryAt(broadcast, occurrence));

function remakeOf(story: Story): Origin | undefined {
  const head = story[0];
  const last = story.at(-1);
  return head && last && { kind: 'remake', id: last.id, head: head.id };
}

/** Adds the occurrence's broadcast to `step` if it can be made now, and gives what has become of the occurrence. */
async function stageOccurrence(
  context: Firing,
  app: App,
  step: StepWithLists,
  schedule: Schedule,
  occurrence: Occurrence,
): Promise<Occurrence> {
  const { store } = context;
  const { time, timezone, since, ids, recalledAt = 0 } = occurrence;
  const now = store.clock.now();
  if (expiryOf(schedule, occurrence) <= now) {
    return { ...occurrence, retryAt: undefined, problem: occurrence.problem ?? MISSED };
  }
  // Whether a recalled broadcast reached anyone is known only when its last pushes in flight are on record.
  const recalled = await readBroadcasts(store, app.name, ids);
  if (recalled.some(({ finishedAt }) => !finishedAt)) return { ...occurrence, retryAt: now + RECALL_MS };
  const last = recalled.at(-1);
  const before = last ? await readStory(store, last) : [];
  // An editor has sent it on since the recall.
  if (before.some(reachesMore)) return { ...occurrence, retryAt: undefined };
  // Once some readers have it, it stays one story, so that a correction reaches them all.
  const story = before.every(reachedNobody) ? [] : before;
  const earlier = {
    recalled: [...new Set([...ids, ...idsOf(story)])],
    recalledAt: story.length > 0 ? recalledAt + RECALL_MS : 0,
  };
  const turn = turnAt(timezone, time);
  if (turn.firstAt <= since && !isToCome(schedule, turn, await readScheduleZones(context, app), since)) {
    return { ...occurrence, retryAt: undefined };
  }
  const { name, createdAt, updatedBy, authors } = schedule;
  const id = digest('occurrence', app.name, name, String(createdAt), time, timezone, String(schedule.revision));
  try {
    const source = {
      ...sourceAt(schedule, occurrence, story[0]?.audience.seed ?? id, earlier),
      origin: remakeOf(story),
    };
    const own = { id, fingerprint: id, firedBy: `${updatedBy}, by the schedule ${name}`, authors };
    await stageProposal(context, app, step, { source, story, now }, own);
    return { time, timezone, since, ids: [...ids, id] };
  } catch (error) {
    if (!(error instanceof SalvoError)) throw error;
    return { ...occurrence, problem: error.message, retryAt: now + RETRY_MS };
  }
}

/** Forgets the older occurrences, but none that a pause would still have to stop. */
async function trimOccurrences({ store }: Firing, app: App, occurrences: Occurrence[]): Promise<Occurrence[]> {
  const older = occurrences.slice(0, -OCCURRENCES_KEPT);
  const made = await readBroadcasts(
    store,
    app.name,
    older.flatMap(({ ids }) => ids.slice(-1)),
  );
  const open = new Set(made.filter(({ finishedAt }) => !finishedAt).map(({ id }) => id));
  const now = store.clock.now();
  const matters = ({ ids, retryAt, time, timezone }: Occurrence): boolean =>
    retryAt !== undefined || turnAt(timezone, time).lastAt > now || ids.some((id) => open.has(id));
  return [...older.filter(matters), ...occurrences.slice(-OCCURRENCES_KEPT)];
}

async function stageTurn(
  context: Firing,
  app: App,
  step: StepWithLists,
  schedule: Schedule,
  turn: Turn,
): Promise<Schedule> {
  const { timezone, since } = schedule;
  const earlier = schedule.occurrences.find(({ time }) => time === turn.time);
  const passed = { ...schedule, doneUntil: turn.lastAt };
  // Its broadcast stands, or someone has cancelled that one on purpose.
  if (earlier?.ids.length && !earlier.recalledAt) return passed;
  // It is about to be made anew, for those who still wait too.
  if (earlier?.recalledAt && earlier.retryAt !== undefined) return passed;
  const fresh = { time: turn.time, timezone, since, ids: earlier?.ids ?? [], recalledAt: earlier?.recalledAt };
  const occurrence = await stageOccurrence(context, app, step, schedule, fresh);
  // It had passed for every reader when the schedule began.
  if (occurrence.ids.length === 0 && !occurrence.problem) return passed;
  // Failed ones give way to this one, or a repair would send them all at once.
  const now = context.store.clock.now();
  const others = schedule.occurrences
    .filter((other) => other !== earlier)
    .map((other) =>
      other.problem && turnAt(other.timezone, other.time).lastAt < now ? { ...other, retryAt: undefined } : other,
    );
  // After a long stop, one note stands for all the turns that expired meanwhile.
  const expiredUntil = now - (expiryOf(schedule, fresh) - turn.lastAt);
  const doneUntil = Math.max(turn.lastAt, expiredUntil);
  return { ...schedule, doneUntil, occurrences: await trimOccurrences(context, app, [...others, occurrence]) };
}

/** Deals with one occurrence that is due, in `step`, and gives the schedule as it is then to be stored. */
export async function stageDueOccurrence(
  context: Firing,
  app: App,
  step: StepWithLists,
  schedule: Schedule,
): Promise<Schedule> {
  const now = context.store.clock.now();
  const owed = schedule.occurrences.find(({ retryAt = Infinity }) => retryAt <= now);
  if (owed) {
    const outcome = await stageOccurrence(context, app, step, schedule, owed);
    return { ...schedule, occurrences: schedule.occurrences.map((one) => (one === owed ? outcome : one)) };
  }
  const turn = turnAfter(schedule, schedule.doneUntil);
  return turn.firstAt - leadOf(app, schedule) <= now ? stageTurn(context, app, step, schedule, turn) : schedule;
}
