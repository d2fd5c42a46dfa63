// Holds the simulator's record and each send's status against what its sender was answered.
import { addsUp } from '../../counts.ts';
import type { Phone, State } from '../clients/household.ts';
import { poll } from '../clients/pace.ts';
import { clockTime } from '../clients/readers.ts';
import type { Send } from '../clients/senders.ts';
import type { Drill } from '../drill.ts';
import { LAG_MS, mayBeLost } from './doubt.ts';

/** A send is stuck if it has not ended when no push at all has arrived for this long, or after the longest wait. */
const SILENCE_MS = 30_000;
const LONGEST_WAIT_MS = 240_000;

type Pushes = Map<Phone, { token: string; timeMs: number }[]>;

const hasEnded = ({ path }: Send, status) => (path === 'pushes' ? status.state === 'done' : !!status.finishedAt);
const nameOf = ({ title, path, id, startedAt }: Send) => `${title} (${path}/${id}, at ${clockTime(startedAt)})`;

/** What arrived, by title. */
function readPushes({ simulator, readers }: Drill) {
  const phones = readers.phonesByToken();
  const byTitle = new Map<string, Pushes>();
  for (const { token, timeMs, body } of simulator.arrivals()) {
    const { aps, message } = body as { aps?; message? };
    const title = aps?.alert?.title ?? message?.notification?.title;
    const pushes: Pushes = byTitle.get(title) ?? new Map();
    const phone = phones.get(token);
    byTitle.set(title, pushes.set(phone, [...(pushes.get(phone) ?? []), { token, timeMs }]));
  }
  return byTitle;
}

/** The history also has the broadcasts whose senders never learned of them. */
async function findInHistory({ caller, senders, verdict }: Drill) {
  const history = await caller.readAll('broadcasts', 'broadcasts');
  for (const send of senders.sends.filter(({ path }) => path === 'broadcasts')) {
    const made = history.filter(({ message }) => message.title === send.title);
    const isRight = send.isConfirmed ? made.length === 1 && made[0].id === send.id : made.length <= 1;
    verdict.check('once', isRight, () => `${nameOf(send)} is in the history as [${made.map(({ id }) => id)}]`);
    send.id = made[0]?.id ?? send.id;
  }
}

async function resumePaused({ caller, senders, verdict }: Drill) {
  for (const send of senders.sends.filter(({ stop }) => stop?.verb === 'pause')) {
    const { state, counts } = (await caller.read(`broadcasts/${send.id}`)) ?? {};
    // Its last pushes may have left just before the pause.
    const holds = state === 'paused' || counts?.pending === 0;
    if (send.stop.state === 'paused')
      verdict.check('stopped', holds, () => `${nameOf(send)} was paused, and is ${state}`);
    await senders.resume(send);
  }
}

function checkStatus({ verdict, failovers }: Drill, send: Send, status, pushes: Pushes) {
  const { state, counts } = status ?? {};
  const describe = () => `${nameOf(send)} reached ${pushes.size}, and is ${state} with ${JSON.stringify(counts)}`;
  if (!status) return verdict.check('ends', !send.isConfirmed, describe);
  verdict.check('ends', hasEnded(send, status) && addsUp(status) && counts.pending + counts.deferred === 0, describe);
  // A push whose record was lost is not counted if it was then skipped or cancelled.
  const recorded = [...pushes.values()].filter((all) => all.some(({ timeMs }) => !mayBeLost(failovers, timeMs)));
  verdict.check('counted', counts.sent <= pushes.size && counts.sent >= recorded.length, describe);
  if (send.stop?.state === 'cancelled') verdict.check('stopped', state === 'cancelled', describe);
}

function checkPushes({ verdict, readers, failovers }: Drill, send: Send, endedAt: number, pushes: Pushes) {
  const { confirmedAt, resumedAt = Infinity, verb } = send.stop ?? {};
  if (confirmedAt) {
    const late = [...pushes.values()]
      .flat()
      .filter(({ timeMs }) => timeMs > confirmedAt + LAG_MS && timeMs < resumedAt);
    const describe = () => `${nameOf(send)} sent ${late.length} after its ${verb} at ${clockTime(confirmedAt)}`;
    verdict.check('stopped', late.length === 0, describe);
  }
  for (const phone of readers.phones) {
    const { household, index } = phone;
    const got = pushes.get(phone) ?? [];
    const describe = () =>
      `${nameOf(send)} came to ${phone.name} at [${got.map(({ timeMs }) => clockTime(timeMs))}], after: ${household.diary.join('; ')}`;
    const isDue = ({
      phones: {
        [index]: { row, optedOut },
      },
    }: State) => !!row && !optedOut && send.isFor(row, household);
    if (send.isConfirmed && verb !== 'cancel' && household.statesBetween(send.startedAt, endedAt).every(isDue)) {
      verdict.check('reached', got.length > 0, describe);
    }
    for (const [position, { token, timeMs }] of got.entries()) {
      const states = household.statesBetween(send.startedAt, timeMs);
      verdict.check(
        'meant',
        states.some(isDue) && states.some(({ phones }) => phones[index].row?.token === token),
        describe,
      );
      verdict.check('repeats', position === got.length - 1 || mayBeLost(failovers, timeMs), describe);
    }
  }
}

/** Lets every send end, and judges it. */
export async function checkSends(drill: Drill) {
  const { caller, senders, simulator } = drill;
  await findInHistory(drill);
  await resumePaused(drill);
  const startedAt = Date.now();
  const isSilent = () => Date.now() > Math.max(startedAt, simulator.stats().lastMs) + SILENCE_MS;
  const statuses = new Map();
  for (const send of senders.sends.filter(({ id }) => id)) {
    const read = () => caller.read(`${send.path}/${send.id}`);
    const isOver = (status) => !status || hasEnded(send, status) || isSilent();
    statuses.set(send, await poll(startedAt + LONGEST_WAIT_MS - Date.now(), read, isOver));
  }
  drill.measure('wait for the last send (ms)', Date.now() - startedAt);
  const byTitle = readPushes(drill);
  let repeats = 0;
  for (const send of senders.sends) {
    const [status, pushes] = [statuses.get(send), byTitle.get(send.title) ?? new Map()];
    checkStatus(drill, send, status, pushes);
    checkPushes(drill, send, status?.finishedAt ? Date.parse(status.finishedAt) : Infinity, pushes);
    repeats += [...pushes.values()].flat().length - pushes.size;
  }
  drill.measure('repeats', repeats);
}
