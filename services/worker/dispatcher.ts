// Finds out what is due, from the doorbell and from a slow poll, and wakes the part that does it.
//
// A poll reads only the work that has come due since the last, and each take tells what is due next in its queue. So a
// paused broadcast is seen once, and then only at a recheck, which reads all that is due. Its resume brings one about.
import { readBroadcast } from '../../shared/store/broadcasts/broadcasts.ts';
import type { Wakeup } from '../../shared/store/nodes/doorbell.ts';
import { type DueTimer, readDueTimers, type TimerKind } from '../../shared/store/nodes/timers.ts';
import { agendaEntry, type DueWork, readAgenda } from '../../shared/store/tubes/agenda.ts';
import { RECHECK_MS, type WorkerNode } from './node/node.ts';
import { goesAtFullSpeed, LAST, rankOf } from './node/order.ts';
import { type Look, runTimer } from './timers.ts';

const POLL_MS = 250;
const LOOKAHEAD_MS = 2 * POLL_MS;
/** Work reaches the agenda a little after the time that it is given. */
const OVERLAP_MS = 1000;

export class Dispatcher {
  private readonly node: WorkerNode;
  private readonly looks: Record<TimerKind, Look>;
  private readonly refresh: () => Promise<void>;
  private readonly wake: (work: DueWork) => void;
  private readonly timeouts = new Map<string, { dueAt: number; timer: NodeJS.Timeout }>();
  private readonly coordinating = new Set<string>();
  /** When each shard's agenda was last read. The next read of one that is missing here is a recheck. */
  private readonly readAt = new Map<number, number>();
  private recheckedAt = 0;
  private pollTimer: NodeJS.Timeout | undefined;
  private polling = false;
  private pollAgain = false;

  /** `refresh` brings the node's copies up to date, before the work that depends on them is read. */
  constructor(
    node: WorkerNode,
    looks: Record<TimerKind, Look>,
    refresh: () => Promise<void>,
    wake: (work: DueWork) => void,
  ) {
    this.node = node;
    this.looks = looks;
    this.refresh = refresh;
    this.wake = wake;
  }

  hear(wakeup: Extract<Wakeup, { kind: 'changed' | 'due' | 'timer' }>): void {
    if (wakeup.kind === 'changed') this.poll();
    else if (wakeup.kind === 'timer') this.startTimer(wakeup.timer);
    else this.expect(wakeup.turn === this.node.id ? { ...wakeup.work, dueAt: 0 } : wakeup.work);
  }

  /** Wakes the lane's consumer at the due time. Anything further off is left to a later poll. */
  expect(work: DueWork): void {
    this.at(agendaEntry(work.queue, work.lane), work.dueAt, () => {
      if (this.node.mayTake(work.lane.shard)) this.wake(work);
      else this.readAt.delete(work.lane.shard);
    });
  }

  private at(key: string, dueAt: number, action: () => void): void {
    const waitMs = dueAt - this.node.now();
    const earlier = this.timeouts.get(key);
    if (waitMs > LOOKAHEAD_MS || this.node.stopping || (waitMs > 0 && earlier && earlier.dueAt <= dueAt)) return;
    clearTimeout(earlier?.timer);
    const act = (): void => {
      this.timeouts.delete(key);
      action();
    };
    if (waitMs <= 0) act();
    else this.timeouts.set(key, { dueAt, timer: setTimeout(act, waitMs + 1) });
  }

  /** Offers all the work that is due again, since some that was held back may now go. */
  recheck(): void {
    this.recheckedAt = 0;
    this.poll();
  }

  poll(): void {
    this.pollAgain = this.polling;
    if (this.polling || this.node.stopping) return;
    clearTimeout(this.pollTimer);
    this.polling = true;
    const round = this.readDue().finally(() => {
      this.polling = false;
      if (this.pollAgain) this.poll();
      else if (!this.node.stopping) this.pollTimer = setTimeout(() => this.poll(), POLL_MS);
    });
    this.node.spawn('a poll', round);
  }

  private async readDue(): Promise<void> {
    const { node } = this;
    const until = node.now() + LOOKAHEAD_MS;
    const [timers] = await Promise.all([readDueTimers(node.store, until), this.refresh()]);
    node.controlContact.answered();
    for (const timer of timers) this.expectTimer(timer);
    if (Math.abs(node.now() - this.recheckedAt) >= RECHECK_MS) {
      this.recheckedAt = node.now();
      this.readAt.clear();
    }
    // Not awaited: one shard that is away must not hide the others' work.
    for (const shard of node.store.shards) node.spawn('a poll', this.readShard(shard));
  }

  private async readShard(shard: number): Promise<void> {
    const now = this.node.now();
    const readAt = this.readAt.get(shard) ?? -Infinity;
    // Each change of a record brings a poll, and there may be thousands. New work on a shard rings for itself.
    if (Math.abs(now - readAt) < POLL_MS / 2) return;
    this.readAt.set(shard, now);
    const agenda = await readAgenda(
      this.node.store,
      shard,
      now + LOOKAHEAD_MS,
      Math.min(readAt, now) - OVERLAP_MS,
    ).catch((error) => {
      this.readAt.delete(shard);
      throw error;
    });
    this.node.shardContacts[shard]?.answered();
    for (const work of agenda) this.expect(work);
  }

  private expectTimer(timer: DueTimer): void {
    this.at(JSON.stringify(timer), timer.dueAt, () => this.startTimer(timer));
  }

  /** Only a broadcast's timer waits for a turn. The others are few, and a desk is waiting for a live event's. */
  private startTimer(timer: DueTimer): void {
    this.node.spawn(`a ${timer.kind} timer`, timer.kind === 'broadcast' ? this.queue(timer) : this.run(timer));
  }

  private async queue(timer: DueTimer): Promise<void> {
    const { node } = this;
    const key = JSON.stringify(timer);
    if (this.coordinating.has(key)) return;
    this.coordinating.add(key);
    // If the record cannot be read, the look will find that too, and report it.
    const record = await readBroadcast(node.store, timer.app, timer.id).catch(() => undefined);
    const start = (endTurn: () => void): void => node.spawn('a broadcast timer', this.run(timer, endTurn));
    const run = (): Promise<void> => new Promise<void>(start).finally(() => this.coordinating.delete(key));
    const rank = record ? rankOf(record) : LAST;
    if (record && goesAtFullSpeed(record)) node.scheduler.noteFullSpeed(rank);
    node.scheduler.request(key, { rank, run });
  }

  private async run(timer: DueTimer, endTurn?: () => void): Promise<void> {
    if (this.node.stopping) return endTurn?.();
    const next = await runTimer(this.node, timer, this.looks[timer.kind], endTurn).finally(endTurn);
    if (next) this.expectTimer(next);
  }

  stop(): void {
    clearTimeout(this.pollTimer);
    for (const { timer } of this.timeouts.values()) clearTimeout(timer);
  }
}
