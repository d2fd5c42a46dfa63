// "Why didn't I get it?"

import type { App } from '../../../shared/config/config.ts';
import { isMarkIn } from '../../../shared/domain/audiences/facts.ts';
import { explainMismatch } from '../../../shared/domain/audiences/mismatch.ts';
import { type Broadcast, controlOf, plannedAtOf } from '../../../shared/domain/broadcasts/broadcast.ts';
import { compileDecider, NO_CREDENTIALS } from '../../../shared/domain/broadcasts/decision.ts';
import { hasOutcomes } from '../../../shared/domain/broadcasts/follow-ups.ts';
import { hasStarted, isRunning } from '../../../shared/domain/broadcasts/lifecycle.ts';
import type { Story } from '../../../shared/domain/broadcasts/story.ts';
import { DAY_MS } from '../../../shared/domain/common/clock.ts';
import { PLATFORMS, type Platform } from '../../../shared/domain/common/fields.ts';
import { memo } from '../../../shared/domain/common/memo.ts';
import { countsOf, deferredField } from '../../../shared/domain/packed/ledger.ts';
import type { Mark } from '../../../shared/domain/packed/marks.ts';
import { Profile } from '../../../shared/domain/packed/rows.ts';
import { isActive } from '../../../shared/domain/readers/record.ts';
import type { Trace } from '../../../shared/domain/reports/reports.ts';
import type { Status } from '../../../shared/domain/reports/status.ts';
import { mayGrow } from '../../../shared/domain/time/late-joiners.ts';
import { timingOf } from '../../../shared/domain/time/timing.ts';
import { leftOutProblem } from '../../../shared/firing/coverage.ts';
import { readFactsOf } from '../../../shared/store/audiences/plan.ts';
import { hasOpened } from '../../../shared/store/broadcasts/opens.ts';
import { readMark } from '../../../shared/store/deliveries/marks.ts';
import type { Stored } from '../../../shared/store/subscribers/find.ts';
import { laneAt } from '../../../shared/store/tubes/jobs.ts';
import { readLedger } from '../../../shared/store/tubes/ledgers.ts';
import { isQueued } from '../../../shared/store/tubes/queued.ts';
import { readBasis } from '../broadcasts/basis.ts';
import type { Context } from '../context.ts';
import { findDevices, type Target } from '../readers/devices.ts';
import { type Fate, fateOfMark, inDoubt, NO_SUCH_SUBSCRIBER, tracedDevice, unknown } from './fate.ts';
import { statusOf } from './status.ts';

const EXCLUSIONS: Record<string, string> = {
  retired: 'The token is retired: the provider rejected it, or an import marked it unsubscribed.',
  optedOut: 'The reader has opted out.',
  testSend: 'This was a test send to other devices.',
  testPercent: 'The subscriber is outside the share of the audience that this broadcast went to.',
  story: 'This broadcast was only for those who had received, or had missed, an earlier one.',
  hasIt: 'The device already had this text.',
  timePassed: "The time had already passed in the subscriber's zone when the schedule was set up, resumed or changed.",
  registeredLater: 'The device registered after the broadcast began.',
};

const JOINED_LATER = unknown(
  'The subscriber matches now but was not sent to. Their settings changed after their turn.',
);

function unmatched(field: string, explain?: () => string): Fate {
  const reason = field === 'userList' ? 'userIds' : field;
  const detail = EXCLUSIONS[reason] ?? explain?.() ?? '';
  return { outcome: 'unmatched', reason, detail };
}

/** The fate of a push that has no mark: the scan left it out, or it still waits for its turn. */
async function unmarkedFate(
  context: Context,
  app: App,
  broadcast: Broadcast,
  device: Stored,
  isQuick: boolean,
): Promise<Fate | string> {
  const { store, config } = context;
  const [{ location }, now, profile] = [device, store.clock.now(), new Profile(device.rows.profile)];
  const leftOut = { ...unmatched('platforms'), detail: leftOutProblem(app.name, location.platform, broadcast) };
  if (broadcast.leftOut.includes(location.platform) && !broadcast.platforms.includes(location.platform)) return leftOut;
  if (broadcast.finishedAt && !hasOutcomes(broadcast, now - config().traceDays * DAY_MS)) {
    return unknown(`What happened to each push is kept for ${config().traceDays} days, and this broadcast is older.`);
  }
  const facts = await readFactsOf(store, app, broadcast, location, profile);
  const decision = compileDecider(broadcast, location, app)(now, facts)(profile);
  if (decision.action === 'unmatched') {
    if (decision.reason === NO_CREDENTIALS) return leftOut;
    const setting = { platform: location.platform, at: broadcast.delivery.startsAt };
    return unmatched(decision.reason, () => explainMismatch(broadcast.audience.filter, setting, profile, facts));
  }
  const unsent = controlOf(broadcast) === 'cancel' ? 'cancelled' : 'pending';
  if (!hasStarted(broadcast)) return unsent;

  // A reader who joins before their local time is found when that comes.
  const isToCome = mayGrow(broadcast) && timingOf(broadcast.delivery, app, profile.clock, now).dueAt > now;
  if (isToCome && isRunning(broadcast) && decision.action === 'defer') return deferredField(decision.wakeAt);

  const lane = laneAt(location, broadcast.id);
  const ledger = broadcast.summary ? undefined : await readLedger(store, lane, plannedAtOf(broadcast));
  const maxId = ledger ? ledger.maxId : (broadcast.summary?.[location.platform]?.[`maxId:${location.shard}`] ?? 0);
  if (maxId !== undefined && location.id > maxId) return unmatched('registeredLater');
  if (ledger && (ledger.scanned ?? 0) < Math.max(location.id, maxId ?? 0)) return unsent;
  if (ledger && countsOf(ledger).pending > 0 && (isQuick || (await isQueued(store, lane, location.id)))) return unsent;
  // Its outcome may have been recorded since the first look.
  return (await readMark(store, app, location, broadcast.id)).label ?? JOINED_LATER;
}

/** `isQuick` spares a search of the lane's jobs, and so may call a reader pending who joined after the scan. */
export async function fateOf(
  context: Context,
  app: App,
  broadcast: Broadcast,
  device: Stored,
  { mark, isQuick = false }: { mark: Mark; isQuick?: boolean },
): Promise<Fate> {
  const found = mark.label ?? (await unmarkedFate(context, app, broadcast, device, isQuick));
  const { state, platform } = device.record;
  const present = { now: context.store.clock.now(), isActive: isActive(state, app.rejected[platform]) };
  const fate = typeof found === 'string' ? fateOfMark(found, present) : found;
  return mark.mayHaveArrived && fate.outcome !== 'sent' ? inDoubt(fate) : fate;
}

/** What keeps a push from going when it is due. */
function holdUps({ state, heldBy, startsAt, problems }: Status, platform: Platform): string[] {
  const others = PLATFORMS.filter((other) => other !== platform);
  return [
    ...(heldBy ? [`The broadcast is held for its correction, ${heldBy}.`] : []),
    ...(state === 'paused' && !heldBy ? ['The broadcast is paused.'] : []),
    ...(state === 'scheduled' ? [`The broadcast is scheduled, and starts at ${startsAt}.`] : []),
    ...problems.filter((problem) => !others.some((other) => problem.startsWith(other))),
  ];
}

/** The newest other broadcast of the story that was sent to a device. */
async function sentInstead(
  { store }: Context,
  app: App,
  story: Story,
  id: string,
  { location }: Stored,
): Promise<Broadcast | undefined> {
  const others = story.filter((member) => member.id !== id && hasStarted(member));
  const marks = await Promise.all(others.map((other) => readMark(store, app, location, other.id)));
  return others[marks.findLastIndex((mark) => isMarkIn(mark, 'sent'))];
}

export async function trace(
  context: Context,
  app: App,
  id: string,
  target: Target,
  wholeTokens: boolean,
): Promise<Trace> {
  const { store } = context;
  const [{ story, target: broadcast }, [found = []]] = await Promise.all([
    readBasis(context, app, id),
    findDevices(store, app.name, [target]),
  ]);
  if (found.length === 0) return { devices: [NO_SUCH_SUBSCRIBER] };
  // Only a push that still waits needs the status, which reads every lane.
  const status = memo((traced: Broadcast) => statusOf(context, traced));
  const devices = found.map(async (device) => {
    const { location, record } = device;
    const mark = await readMark(store, app, location, id);
    const fate = await fateOf(context, app, broadcast, device, { mark });
    const waits = fate.outcome === 'pending' || fate.outcome === 'deferred';
    const instead = fate.outcome === 'sent' ? undefined : await sentInstead(context, app, story, id, device);
    const detail = [
      ...(instead
        ? [`The device was sent this story's ${instead.origin?.kind ?? 'original'}, ${instead.id}. As for this one:`]
        : []),
      fate.detail,
      ...(waits ? holdUps(await status(broadcast), record.platform) : []),
    ];
    return {
      ...tracedDevice(app, device, fate, wholeTokens),
      detail: detail.join(' '),
      opened: await hasOpened(store, id, location),
      broadcast: instead?.id,
    };
  });
  return { devices: await Promise.all(devices) };
}
