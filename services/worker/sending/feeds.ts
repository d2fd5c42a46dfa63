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

  /** The personal pushes and the first broadcast, of those that pass the test. */
  private leaders(passes: (feed: Feed) => boolean): Feed[] {
    const leaders: Feed[] = [];
    for (const feed of this.ranked) {
      if (!passes(feed)) continue;
      leaders.push(feed);
      if (feed.rank.kind !== 'personal') break;
    }
    return leaders;
  }

  /** Goes on down the line, and gives those that want a batch. */
  private *nextInLine(now: number): Generator<Feed> {
    let looks = Math.min(LOOKS_PER_TURN, this.line.size);
    for (const feed of this.line.values()) {
      if (looks-- === 0) return;
      if (this.wantsBatch(feed, now)) yield feed;
      else this.toBack(feed);
    }
  }

  private toBack(feed: Feed): void {
    const { source } = feed.context;
    this.line.delete(source);
    this.line.set(source, feed);
  }

  /** Those that want a batch and could have the next turn. */
  contenders(now: number): Feed[] {
    const leaders = this.leaders((feed) => this.wantsBatch(feed, now));
    for (const feed of this.nextInLine(now)) if (!leaders.includes(feed)) return [...leaders, feed];
    return leaders;
  }

  requestBatch(feed: Feed): void {
    this.toBack(feed);
    this.watched.add(feed);
    feed.requestBatch();
  }

  /** The leaders always get their next batch. The others take turns while they hold fewer than `stock` between them. */
  restock(now: number, stock: number): void {
    const leaders = this.leaders((feed) => feed.isTaking || feed.unsent > 0 || this.wantsBatch(feed, now));
    for (const feed of leaders) if (this.wantsBatch(feed, now)) this.requestBatch(feed);
    const others = this.active.filter((feed) => !leaders.includes(feed));
    if (sumOf(others, (feed) => feed.unsent) >= stock) return;
    let takes = sumOf(others, (feed) => Number(feed.isTaking));
    for (const feed of this.nextInLine(now)) {
      if (takes++ >= MAX_OTHER_TAKES) return;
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
