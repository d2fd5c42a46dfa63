// One sender's feeds, and which of them takes a batch next. Thousands may be waiting, so a turn looks at only a few.

import { compareRanks } from '../node/order.ts';
import type { Source } from '../sources/source.ts';
import type { Feed } from './feed.ts';

/** Takes that may be under way for all but the leaders. */
const MAX_OTHER_TAKES = 8;
const LOOKS_PER_TURN = 64;

export const sumOf = (feeds: Feed[], read: (feed: Feed) => number): number =>
  feeds.reduce((sum, feed) => sum + read(feed), 0);

export class Feeds {
  /** Whoever was looked at longest ago comes first. */
  private readonly line = new Map<Source, Feed>();
  /** In the order of sending. */
  private ranked: Feed[] = [];
  private readonly watched = new Set<Feed>();

  get size(): number {
    return this.line.size;
  }

  /** Those that hold or are taking a batch, and any that has just stopped to. */
  get active(): Feed[] {
    return [...this.watched];
  }

  feedOf(source: Source, make: () => Feed): Feed {
    const known = this.line.get(source);
    if (known) return known;
    const feed = make();
    this.line.set(source, feed);
    this.ranked.splice(this.ranked.findLastIndex(({ rank }) => compareRanks(rank, feed.rank) <= 0) + 1, 0, feed);
    return feed;
  }

  private wantsBatch(feed: Feed, now: number): boolean {
    const wants = feed.wantsBatch(now);
    if (feed.isIdle) this.watched.add(feed);
    return wants;
  }

  anyWantsBatch(now: number): boolean {
    return this.ranked.some((feed) => this.wantsBatch(feed, now));
  }

  allThatWantBatch(now: number): Feed[] {
    return this.ranked.filter((feed) => this.wantsBatch(feed, now));
  }

  requestBatch(feed: Feed): void {
    this.watched.add(feed);
    feed.requestBatch();
  }

  /**
   * The leaders, which are the personal pushes and the first broadcast with something to send, always get their next
   * batch. The others take turns while they have fewer than `stock` pushes in hand between them.
   */
  restock(now: number, stock: number): void {
    const leaders: Feed[] = [];
    for (const feed of this.ranked) {
      if (this.wantsBatch(feed, now)) this.requestBatch(feed);
      else if (!feed.isTaking && feed.unsent === 0) continue;
      leaders.push(feed);
      if (feed.rank.kind !== 'personal') break;
    }
    const others = this.active.filter((feed) => !leaders.includes(feed));
    if (sumOf(others, (feed) => feed.unsent) >= stock) return;
    let takes = sumOf(others, (feed) => Number(feed.isTaking));
    let looks = Math.min(LOOKS_PER_TURN, this.line.size);
    for (const [source, feed] of this.line) {
      if (looks-- === 0 || takes >= MAX_OTHER_TAKES) return;
      this.line.delete(source);
      this.line.set(source, feed);
      if (!this.wantsBatch(feed, now)) continue;
      takes++;
      this.requestBatch(feed);
    }
  }

  /** Forgets the feeds that have run dry. */
  tidy(): void {
    for (const feed of this.watched) {
      if (!feed.isActive) this.watched.delete(feed);
      if (feed.isIdle) this.line.delete(feed.context.source);
    }
    if (this.ranked.length > this.line.size)
      this.ranked = this.ranked.filter(({ context }) => this.line.has(context.source));
  }
}
