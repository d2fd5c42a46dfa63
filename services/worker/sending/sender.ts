// Sends to one destination. Once a turn of the event loop it takes in answers, refills the window, and restocks.

import type { Content } from '../../../shared/domain/messages/message.ts';
import type { DueWork } from '../../../shared/store/tubes/agenda.ts';
import { BATCH_SIZE } from '../../../shared/store/tubes/jobs.ts';
import type { WorkerNode } from '../node/node.ts';
import { OLDER_EVERY } from '../node/scheduler.ts';
import type { Source } from '../sources/source.ts';
import { answer } from './batch.ts';
import type { Share } from './budget.ts';
import { Destination, type Route } from './destination.ts';
import { Feed, type Purpose } from './feed.ts';
import type { Push } from './push.ts';

/** While there is work, this drives all that waits on time: permits, probes and touches. */
const TICK_MS = 10;
const WARM_MS = 15_000;
/** A probe that hangs is sent again, so its reader may get it twice. */
const HANGING_PROBE_EVERY_MS = 1000;
/** With this much of its share used, a sender records outcomes early, in lots of that much. */
const [PRESSED_FROM, PRESSED_RECORDS] = [0.9, 0.25];
/** Takes that may be under way for all but the newest source. */
const MAX_OTHER_TAKES = 8;

const sumOf = (feeds: Feed[], read: (feed: Feed) => number): number => feeds.reduce((sum, feed) => sum + read(feed), 0);

export class Sender {
  readonly destination: Destination<Push>;
  private readonly node: WorkerNode;
  private readonly share: Share;
  /** The newest source first. */
  private feeds: Feed[] = [];
  private readonly acceptedTexts = new WeakMap<Source, WeakSet<Content>>();
  private turn = 0;
  private warmUntil = 0;
  private probedAt = 0;
  private isClosing = false;
  private isPumpDue = false;
  private ticker: NodeJS.Timeout | undefined;

  constructor(node: WorkerNode, route: Route, share: Share) {
    this.node = node;
    this.share = share;
    this.destination = new Destination<Push>(node, route, { answer, change: this.pumpSoon });
  }

  get isBusy(): boolean {
    return this.feeds.length > 0;
  }

  wake(source: Source, work: DueWork): void {
    const { node, destination } = this;
    let feed = this.feeds.find(({ context }) => context.source === source);
    if (!feed) {
      const acceptedTexts = this.acceptedTexts.get(source) ?? new WeakSet();
      this.acceptedTexts.set(source, acceptedTexts);
      feed = new Feed({ node, source, destination, acceptedTexts }, this.pumpSoon);
      const older = this.feeds.findIndex(({ context }) => context.source.rank < source.rank);
      this.feeds.splice(older < 0 ? this.feeds.length : older, 0, feed);
    }
    feed.wake(work);
    this.ticker ??= setInterval(this.pumpSoon, TICK_MS);
    this.pumpSoon();
  }

  /** Opens connections and fetches credentials ahead of the first push. */
  warm(): void {
    this.warmUntil = this.node.now() + WARM_MS;
    this.pumpSoon();
  }

  /** Gives back what is unsent, and waits only for what is in flight. */
  drain(): void {
    this.isClosing = true;
    this.pumpSoon();
  }

  private readonly pumpSoon = (): void => {
    if (this.isPumpDue) return;
    this.isPumpDue = true;
    setImmediate(this.pump);
  };

  private readonly pump = (): void => {
    this.isPumpDue = false;
    const { node, destination, share } = this;
    const now = node.now();
    destination.health.observe(now, destination.inFlight);
    for (const feed of this.feeds) {
      if (this.isClosing) feed.close();
      feed.collect(now);
    }
    if (now < this.warmUntil && !this.isClosing) destination.getReady();

    const { limit } = share;
    const unrecorded = sumOf(this.feeds, (feed) => feed.unrecorded);
    const sent = this.send(limit - unrecorded, now);
    const recordFrom = unrecorded + sent > limit * PRESSED_FROM ? Math.max(1, limit * PRESSED_RECORDS) : Infinity;
    for (const feed of this.feeds) feed.record(now, recordFrom);
    share.change(unrecorded + sent - share.unrecorded, sumOf(this.feeds, (feed) => feed.unsent) - share.held);

    const sending = this.feeds.find(
      ({ unsent, context: { source } }) => unsent > 0 && !source.isStanding && !source.permits,
    );
    node.scheduler.noteSending(this, sending?.context.source.rank);
    this.restock(now);
    this.feeds = this.feeds.filter(({ isIdle }) => !isIdle);
    if (this.feeds.length === 0) this.stopTicking();
  };

  /** Fills the room from the newest source on. At one turn in a few, one of the others goes first. */
  private send(limit: number, now: number): number {
    const ready = this.feeds.filter(({ unsent }) => unsent > 0);
    if (ready.length === 0) return 0;
    const wanted = Math.min(
      limit,
      sumOf(ready, (feed) => feed.unsent),
    );
    const room = this.destination.room(now, wanted);
    if (room <= 0) return 0;
    const round = ++this.turn / OLDER_EVERY;
    if (Number.isInteger(round) && ready.length > 1) ready.unshift(...ready.splice(1 + (round % (ready.length - 1))));
    let sent = 0;
    for (const feed of ready) sent += feed.send(room - sent, now);
    this.destination.flush(sent);
    return sent;
  }

  /** The newest source always gets its next batch. The others take turns, and keep one batch in hand between them. */
  private restock(now: number): void {
    const wishes = new Map<Feed, Purpose>();
    for (const feed of this.feeds) {
      const purpose = feed.wish(now);
      if (purpose) wishes.set(feed, purpose);
    }
    if (wishes.size === 0) return;
    const newest = this.feeds.find((feed) => wishes.has(feed) || feed.isTaking || feed.unsent > 0);
    const others = this.feeds.filter((feed) => feed !== newest);
    const isStocked = sumOf(others, (feed) => feed.unsent) >= BATCH_SIZE || !this.share.mayHoldMore;
    let takes = sumOf(others, (feed) => Number(feed.isTaking));
    for (const [feed, purpose] of [...wishes].sort(([one], [other]) => one.servedAt - other.servedAt)) {
      if (purpose === 'probe') {
        if (this.mayProbe(now)) feed.requestBatch(now);
      } else if (feed === newest) feed.requestBatch(now);
      else if (takes < MAX_OTHER_TAKES && !(isStocked && purpose === 'send')) {
        takes++;
        feed.requestBatch(now);
      }
    }
  }

  private mayProbe(now: number): boolean {
    const { probes, health } = this.destination;
    health.waitsUntil(now);
    if (health.isHanging && now - this.probedAt < HANGING_PROBE_EVERY_MS) return false;
    if (this.share.held > 0 || probes.available(now, 1, this.pumpSoon) === 0) return false;
    probes.spend(1);
    this.probedAt = now;
    return true;
  }

  stopTicking(): void {
    clearInterval(this.ticker);
    this.ticker = undefined;
  }
}
