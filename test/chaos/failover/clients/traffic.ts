// The random work of all clients at once. Kinds take turns, so that a short run has each of them.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Drill } from '../drill.ts';
import { TOPICS } from './changes.ts';
import { every } from './pace.ts';
import type { Recipient } from './senders.ts';

const CHANGE_MS = 30;
const SEND_MS = 700;
const LIVE_MS = 400;
const ADMIN_MS = 500;
/** One client in so many does not repeat a request that is in doubt. */
const GIVES_UP = 3;

function sends({ senders, readers, dice }: Drill) {
  const broadcast = (fields: object) => senders.broadcast({ topic: dice.pick(TOPICS), ratePerSecond: 50, ...fields });
  const personal = (hasKey: boolean) => {
    const recipients = Array.from({ length: 20 }, () => {
      const household = dice.pick(readers.households);
      const { users, phones } = household;
      const recipient: Recipient = dice.oneIn(2) ? { userId: dice.pick(users) } : { token: dice.pick(phones).token };
      return [household, recipient] as const;
    });
    return senders.fire(senders.personal(new Map(recipients), hasKey), dice.oneIn(GIVES_UP));
  };
  const stopped = async (verb: 'cancel' | 'pause', fields: object) => {
    const [waitMs, givesUp] = [dice.below(2500), dice.oneIn(GIVES_UP)];
    const send = await senders.fire(broadcast(fields));
    await sleep(waitMs);
    if (send.isConfirmed) await senders.stop(send, verb, givesUp);
  };
  return [
    () => stopped('cancel', { undoSeconds: 8 }),
    () => personal(true),
    () => senders.fire(broadcast({}), dice.oneIn(GIVES_UP)),
    () => stopped('cancel', { ratePerSecond: 20 }),
    () => personal(false),
    () => senders.fire(broadcast({ hasKey: false })),
    () => stopped('pause', { ratePerSecond: 20 }),
  ];
}

/** Runs until `signal`, and then until every client has its answer. */
export async function traffic(drill: Drill, signal: AbortSignal) {
  const { readers, admins, feed, dice } = drill;
  const kinds = sends(drill);
  const administer = [() => admins.makeKey(), () => admins.makeKey(), () => admins.revokeKey(dice.oneIn(GIVES_UP))];
  await Promise.all([
    every(CHANGE_MS, signal, () => readers.makeAny(dice.pick(readers.households), dice.oneIn(GIVES_UP))),
    every(SEND_MS, signal, (turn) => kinds[turn % kinds.length]()),
    every(LIVE_MS, signal, () => feed.update(dice.oneIn(2))),
    every(ADMIN_MS, signal, (turn) => (turn % 10 === 9 ? admins.pauseApp() : administer[turn % 3]())),
  ]);
}
