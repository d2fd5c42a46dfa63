// One poll of Redis for each watched broadcast, however many watch it.
import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Status } from '../../../shared/domain/reports/status.ts';
import { requireBroadcast } from '../../../shared/store/broadcasts/broadcasts.ts';
import type { Context } from '../context.ts';
import { statusOf } from './status.ts';

const BUSY_POLL_MS = 250;
const IDLE_POLL_MS = 1000;

/** A status with its JSON, which is made once for all watchers. */
export interface StatusEvent {
  status: Status;
  json: string;
}

/** Called with nothing when the status cannot be read. That, or a status that has `finishedAt`, is the last call. */
export type Watcher = (event?: StatusEvent) => void;

function pollMs({ state, startsAt, now }: Status): number {
  const startsSoon = state === 'scheduled' && Date.parse(startsAt) - Date.parse(now) < 2 * IDLE_POLL_MS;
  return state === 'sending' || state === 'cancelled' || startsSoon ? BUSY_POLL_MS : IDLE_POLL_MS;
}

export class StatusFeed {
  private readonly context: Context;
  private readonly watchers = new EventEmitter().setMaxListeners(0);
  private readonly polled = new Set<string>();

  constructor(context: Context) {
    this.context = context;
  }

  async read(app: string, id: string): Promise<StatusEvent> {
    const status = await statusOf(this.context, await requireBroadcast(this.context.store, app, id));
    return { status, json: JSON.stringify(status) };
  }

  /** Calls `watcher` with each status after `first`, until `signal` aborts. */
  watch(app: string, first: Status, watcher: Watcher, signal: AbortSignal): void {
    const name = `${app} ${first.id}`;
    this.watchers.on(name, watcher);
    signal.addEventListener('abort', () => this.watchers.off(name, watcher));
    if (!this.polled.has(name)) void this.poll(name, app, first);
  }

  private async poll(name: string, app: string, first: Status): Promise<void> {
    this.polled.add(name);
    for (let status: Status | undefined = first; status && !status.finishedAt; ) {
      await sleep(pollMs(status), undefined, { ref: false });
      if (this.watchers.listenerCount(name) === 0) break;
      const event = await this.read(app, first.id).catch(() => undefined);
      this.watchers.emit(name, event);
      status = event?.status;
    }
    this.polled.delete(name);
  }
}
