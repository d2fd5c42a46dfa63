// The status, trace, opens and controls of a request for personal pushes. All are read from its logs.

import type { App } from '../../../shared/config/config.ts';
import type { OpenRequest } from '../../../shared/domain/broadcasts/requests.ts';
import { iso } from '../../../shared/domain/common/clock.ts';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import type { Platform } from '../../../shared/domain/common/fields.ts';
import { actionIdsOf } from '../../../shared/domain/messages/message.ts';
import { addTo, type Ledger, sumLedgers } from '../../../shared/domain/packed/ledger.ts';
import { markFrom, parseMark } from '../../../shared/domain/packed/marks.ts';
import { isActive } from '../../../shared/domain/readers/record.ts';
import { canonicalToken } from '../../../shared/domain/readers/subscriber.ts';
import type { Trace } from '../../../shared/domain/reports/reports.ts';
import type { PushStatus } from '../../../shared/domain/reports/status.ts';
import { isUnderWay } from '../../../shared/domain/reports/status.ts';
import { announceOpen } from '../../../shared/store/broadcasts/opens.ts';
import {
  BURIED,
  cancelRequest,
  indexesOf,
  lanesOfRequest,
  REPEATED,
  readLabels,
  readPush,
  readRequest,
  recordPushOpen,
  type StoredRequest,
} from '../../../shared/store/personal/pushes.ts';
import { findByTokens } from '../../../shared/store/subscribers/find.ts';
import { noteSeen } from '../../../shared/store/subscribers/seen.ts';
import { kick } from '../../../shared/store/tubes/tubes.ts';
import type { Context } from '../context.ts';
import { findDevices, type Target } from '../readers/devices.ts';
import { fateOfMark, inDoubt, NO_SUCH_SUBSCRIBER, tracedDevice } from '../reports/fate.ts';
import { figuresOf, isWaiting, type PlatformLedgers, problemsIn, readSurroundings } from '../reports/progress.ts';

/** What has become of one recipient's push. */
interface Progress {
  /** A mark, as a broadcast has them. */
  mark: string;
  isBuried: boolean;
  repeats: number;
  mayHaveArrived: boolean;
}

interface Reading {
  request: StoredRequest;
  progress: Progress[];
}

const NOT_ADDRESSED = { outcome: 'unmatched', detail: 'None of these pushes was for this device.' } as const;

function progressOf(labels: string[], { isCancelled }: StoredRequest, now: number): Progress {
  const { label: latest = 'pending', mayHaveArrived } = markFrom(labels.filter((label) => label !== REPEATED));
  const { outcome, detail } = parseMark(latest);
  const repeats = labels.filter((label) => label === REPEATED).length;
  const isOpen = ['pending', 'deferred', BURIED].includes(outcome);
  // The lane is shared, so a cancelled push is dropped only when its turn comes.
  if (!isOpen || isCancelled) return { mark: isOpen ? 'cancelled' : latest, isBuried: false, repeats, mayHaveArrived };
  const mark = outcome === 'deferred' && Number(detail) > now ? latest : 'pending';
  return { mark, isBuried: outcome === BURIED, repeats, mayHaveArrived };
}

async function read({ store }: Context, app: App, id: string): Promise<Reading> {
  const request = await readRequest(store, app.name, id);
  if (!request)
    throw new SalvoError('not-found', `App ${app.name} has no personal pushes ${id}, or no longer keeps them.`);
  const labels = await readLabels(store, app.name, request);
  return { request, progress: labels.map((own) => progressOf(own, request, store.clock.now())) };
}

function ledgersOf({ request, progress }: Reading): PlatformLedgers {
  const ledgers = new Map<Platform, Ledger>();
  request.recipients.forEach(([platform], index) => {
    const { mark, isBuried, repeats } = progress[index] as Progress;
    const ledger = ledgers.get(platform) ?? {};
    ledgers.set(platform, ledger);
    for (const field of ['matched', parseMark(mark).outcome === 'sent' ? 'sent' : mark]) addTo(ledger, field, 1);
    addTo(ledger, 'repeated', repeats);
    if (isBuried) ledger.buried = 1;
  });
  return [...ledgers];
}

async function statusOf(context: Context, app: App, reading: Reading): Promise<PushStatus> {
  const { id, terms, isCancelled, opened } = reading.request;
  const ledgers = ledgersOf(reading);
  const figures = figuresOf(ledgers);
  const around =
    figures.counts.pending + figures.counts.deferred > 0 ? await readSurroundings(context, app.name) : undefined;
  const waits = isWaiting(sumLedgers(ledgers.map(([, ledger]) => ledger)), context.store.clock.now());
  const running = around?.appPaused ? 'paused' : waits ? 'waiting' : 'sending';
  const actions: Ledger = Object.create(null);
  for (const button of opened.values()) if (button) addTo(actions, button, 1);
  return {
    id,
    state: isCancelled ? 'cancelled' : around ? running : 'done',
    problems: problemsIn(ledgers, around),
    ...figures,
    opened: opened.size,
    actions,
    createdAt: iso(terms.createdAt),
    keptUntil: iso(terms.keptUntil),
  };
}

export async function pushStatus(context: Context, app: App, id: string): Promise<PushStatus> {
  return statusOf(context, app, await read(context, app, id));
}

export interface Controlled {
  status: PushStatus;
  /** False when there was nothing left to do. */
  isChanged: boolean;
}

export async function cancelPushes(context: Context, app: App, id: string): Promise<Controlled> {
  const reading = await read(context, app, id);
  const status = await statusOf(context, app, reading);
  if (!isUnderWay(status)) return { status, isChanged: false };
  await cancelRequest(context.store, app.name, reading.request);
  return { status: await pushStatus(context, app, id), isChanged: true };
}

/** Whatever else is buried in the same lanes gets another try too. */
export async function kickPushes(context: Context, app: App, id: string): Promise<Controlled> {
  const reading = await read(context, app, id);
  const isChanged = reading.progress.some(({ isBuried }) => isBuried);
  const lanes = isChanged ? lanesOfRequest(context.store, app.name, reading.request) : [];
  await Promise.all(lanes.map((lane) => kick(context.store, lane)));
  return { status: await statusOf(context, app, reading), isChanged };
}

export async function tracePushes(
  context: Context,
  app: App,
  id: string,
  target: Target,
  wholeTokens: boolean,
): Promise<Trace> {
  const [reading, [found = []]] = await Promise.all([
    read(context, app, id),
    findDevices(context.store, app.name, [target]),
  ]);
  if (found.length === 0) return { devices: [NO_SUCH_SUBSCRIBER] };
  const { problems } = await statusOf(context, app, reading);
  const devices = found.flatMap((device): Trace['devices'] => {
    const { platform, state } = device.record;
    const present = { now: context.store.clock.now(), isActive: isActive(state, app.rejected[platform]) };
    const answers = indexesOf(reading.request, device.location).map((index) => {
      const { mark, mayHaveArrived } = reading.progress[index] as Progress;
      const fate = mayHaveArrived ? inDoubt(fateOfMark(mark, present)) : fateOfMark(mark, present);
      return {
        ...tracedDevice(app, device, fate, wholeTokens),
        detail: [fate.detail, ...(fate.outcome === 'pending' ? problems : [])].join(' '),

        opened: reading.request.opened.has(index),
      };
    });
    return answers.length > 0 ? answers : [tracedDevice(app, device, NOT_ADDRESSED, wholeTokens)];
  });
  return { devices };
}

/** Counts an open once for each device that was sent one of the pushes. Any other is ignored, and the caller is not told. */
export async function reportPushOpen(
  context: Context,
  app: App,
  id: string,
  { platform, token, action }: OpenRequest,
): Promise<void> {
  const { store } = context;
  const [{ request, progress }, [device]] = await Promise.all([
    read(context, app, id),
    findByTokens(store, app.name, [{ platform, token: canonicalToken(platform, token) }]),
  ]);
  // A phone can answer before its push's outcome is on record.
  const mayHaveArrived = (index: number): boolean => /^(sent|pending)/.test(progress[index]?.mark ?? '');
  const indexes = device ? indexesOf(request, device.location).filter(mayHaveArrived) : [];
  const [index] = indexes;
  if (!device || index === undefined) return;
  // A device key is public, so only the buttons of this device's own pushes count.
  const positions = action ? indexes.flatMap((own) => request.recipients[own]?.[3] ?? []) : [];
  const pushes = await Promise.all(positions.map((position) => readPush(store, app.name, id, position)));
  const button = pushes.flatMap((push) => (push ? actionIdsOf(push.message) : [])).find((one) => one === action);
  // Before the open is stored, so that a crash in between may tell of it twice and cannot lose it.
  if (!request.opened.has(index)) await announceOpen(store, device, { push: id, action: button });
  await Promise.all([recordPushOpen(store, app.name, request, index, button), noteSeen(store, app.name, [device])]);
}
