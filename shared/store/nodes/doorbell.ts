// Pub/sub wakes workers at once. It stores nothing, so workers also poll, and a lost wakeup costs only time.
import { DOORBELL_CHANNEL } from '../keys.ts';
import type { Connection } from '../redis/connect.ts';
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

export const CHANGED = 'changed';

export async function ring(redis: Connection, wakeup: Wakeup): Promise<void> {
  await redis.publish(DOORBELL_CHANNEL, JSON.stringify(wakeup));
}

export function recallWakeup(app: string): string {
  return `recall ${app}`;
}

function parse(message: string): Wakeup {
  if (message.startsWith('{')) return JSON.parse(message);
  const [kind, first = '', ...rest] = message.split(' ');
  if (kind === 'due') return { kind, work: dueWorkOf(rest, Number(first)), turn: rest[5] ?? '' };
  return kind === 'recall' ? { kind, app: first } : { kind: CHANGED };
}

/** `subscriber` must be a connection of its own. */
export async function listen(subscriber: Connection, onWakeup: (wakeup: Wakeup) => void): Promise<void> {
  subscriber.on('message', (_channel: string, message: string) => onWakeup(parse(message)));
  await subscriber.subscribe(DOORBELL_CHANNEL);
}
