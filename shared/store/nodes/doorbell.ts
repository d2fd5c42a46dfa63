// Pub/sub wakes workers at once. It stores nothing, so workers also poll, and a lost wakeup costs only time.
import { DOORBELL_CHANNEL } from '../keys.ts';
import { type Connection, whileStarting } from '../redis/connect.ts';
import { type DueWork, dueWorkOf } from '../tubes/agenda.ts';
import type { DueTimer } from './timers.ts';

export type Wakeup =
  /** `turn` is the node that may take a chain's step ahead of its due time. */
  | { kind: 'due'; work: DueWork; turn: string }
  /** A broadcast was fired or changed, or an app was paused or resumed. */
  | { kind: 'changed' }
  /** A broadcast of this app is about to start. */
  | { kind: 'warm'; app: string }
  /** A record has changed, and a worker should look at it. */
  | { kind: 'timer'; timer: DueTimer }
  /** One of this app's requests for personal pushes was cancelled. */
  | { kind: 'recall'; app: string };

export const CHANGED: Wakeup = { kind: 'changed' };

export async function ring(redis: Connection, wakeup: Wakeup): Promise<void> {
  await redis.publish(DOORBELL_CHANNEL, JSON.stringify(wakeup));
}

/** An older Salvo sends other texts during an upgrade, and they count as any change does. */
function parse(message: string): Wakeup {
  const wakeup = message.startsWith('{') ? JSON.parse(message) : CHANGED;
  if (wakeup.kind !== 'due') return wakeup;
  return { kind: 'due', work: dueWorkOf(wakeup.entry, wakeup.dueAt), turn: wakeup.turn };
}

/** `subscriber` must be a connection of its own. */
export async function listen(subscriber: Connection, onWakeup: (wakeup: Wakeup) => void): Promise<void> {
  subscriber.on('message', (_channel: string, message: string) => onWakeup(parse(message)));
  const subscribe = (): Promise<unknown> => subscriber.subscribe(DOORBELL_CHANNEL);
  // ioredis would forget the channel if the connection dropped again while it resubscribed, as in a failover.
  subscriber.on('ready', () => subscribe().catch(() => {}));
  await whileStarting(subscribe);
}
