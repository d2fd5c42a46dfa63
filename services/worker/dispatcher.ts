// Finds out what is due, from the doorbell and from a slow poll, and wakes the part that does it.
import { type CoordinatorJob, readCoordinators } from '../../shared/store/broadcasts/coordinators.ts';
import type { Wakeup } from '../../shared/store/nodes/doorbell.ts';
import { agendaEntry, type DueWork, readAgenda } from '../../shared/store/tubes/agenda.ts';
import { coordinate } from './coordinator.ts';
import type { WorkerNode } from './node/node.ts';

const POLL_MS = 250;
const LOOKAHEAD_MS = 2 * POLL_MS;

export class Dispatcher {
  private readonly node: WorkerNode;
  private readonly refresh: () => Promise<void>;
  private readonly wake: (work: DueWork) => void;
  private readonly timers = new Map<string, { dueAt: number; timer: NodeJS.Timeout }>();
  private readonly coordinating = new Set<string>();
  private pollTimer: NodeJS.Timeout | undefined;
  private polling = false;
  private pollAgain = false;

  /** `refresh` brings the node's copies up to date, before the work that depends on them is read. */
  constructor(node: WorkerNode, refresh: () => Promise<void>, wake: (work: DueWork) => void) {
    this.node = node;
    this.refresh = refresh;
    this.wake = wake;
  }

  hear(wakeup: Extract<Wakeup, { kind: 'changed' | 'due' }>): void {
    if (wakeup.kind === 'changed') this.poll();
    else this.expect(wakeup.turn === this.node.id ? { ...wakeup.work, dueAt: 0 } : wakeup.work);
  }

  /** Wakes the lane's consumer at the due time. Anything further off is left to a later poll. */
  expect(work: DueWork): void {
    this.at(agendaEntry(work.queue, work.lane), work.dueAt, () => {
      if (this.node.mayTake(work.lane.shard)) this.wake(work);
    });
  }

  private at(key: string, dueAt: number, action: () => void): void {
    const waitMs = dueAt - this.node.now();
    const earlier = this.timers.get(key);
    if (waitMs > LOOKAHEAD_MS || this.node.stopping || (waitMs > 0 && earlier && earlier.dueAt <= dueAt)) return;
    clearTimeout(earlier?.timer);
    const act = (): void => {
      this.timers.delete(key);
      action();
    };
    if (waitMs <= 0) act();
    else this.timers.set(key, { dueAt, timer: setTimeout(act, waitMs + 1) });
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
    const [jobs] = await Promise.all([readCoordinators(node.store, node.now(), until), this.refresh()]);
    node.controlContact.answered();
    for (const job of jobs) this.coordinateWhenDue(job);
    // Not awaited: one shard that is away must not hide the others' work.
    for (const shard of node.store.shards) node.spawn('a poll', this.readShard(shard, until));
  }

  private async readShard(shard: number, until: number): Promise<void> {
    const agenda = await readAgenda(this.node.store, shard, until);
    this.node.shardContacts[shard]?.answered();
    for (const work of agenda) this.expect(work);
  }

  private coordinateWhenDue(job: CoordinatorJob): void {
    const key = `${job.app} ${job.id} ${job.dueAt}`;
    this.at(key, job.dueAt, () => {
      if (this.coordinating.has(key)) return;
      this.coordinating.add(key);
      const { node } = this;
      // What has just been fired goes first. A backlog waits for the broadcasts that have started already.
      const rank = node.now() - job.dueAt < POLL_MS ? job.dueAt : 0;
      const run = async (): Promise<void> => (node.stopping ? undefined : coordinate(node, job));
      node.scheduler.request(key, { rank, run: () => run().finally(() => this.coordinating.delete(key)) });
    });
  }

  stop(): void {
    clearTimeout(this.pollTimer);
    for (const { timer } of this.timers.values()) clearTimeout(timer);
  }
}
