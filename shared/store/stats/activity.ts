// What readers did, as told by changes to their rows. It is counted and announced in the same step as the change.
import { DAY_MS, dayOf, iso } from '../../domain/common/clock.ts';
import { Counter } from '../../domain/common/counter.ts';
import { addTo, type Ledger } from '../../domain/packed/ledger.ts';
import { type Profile, unpackTopics } from '../../domain/packed/rows.ts';
import type { ReaderEvent } from '../../domain/readers/reader-events.ts';
import { ACTIVE, isOptedOut, UNSUBSCRIBED } from '../../domain/readers/record.ts';
import { fieldOf } from '../../domain/stats/day.ts';
import { KEPT_DAYS } from '../../domain/stats/report.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import type { Transaction } from '../redis/transaction.ts';
import { type Location, subscriberId } from '../subscribers/indexes.ts';
import { addToOutbox } from '../subscribers/outbox.ts';

export const KEPT_MS = KEPT_DAYS * DAY_MS;

/** The field of a shard's activity that counts a broadcast's opens on one platform. */
export function opensField(id: string, platform: string): string {
  return `opens:${id}:${platform}`;
}

type Move = 'subscribed' | 'optedOut' | 'retired';

/** A deletion is no move: it is mostly the merge of two rows, or a purge. */
function moveOf(before: string | undefined, after: string): Move | undefined {
  if (before === after) return undefined;
  if (after === ACTIVE) return 'subscribed';
  if (before !== ACTIVE) return undefined;
  return isOptedOut(after) || after === UNSUBSCRIBED ? 'optedOut' : 'retired';
}

/** Both lists are packed. */
function topicsChanged(before: string, after: string): { added: string[]; removed: string[] } {
  const left = new Set(unpackTopics(before));
  const added = unpackTopics(after).filter((topic) => !left.delete(topic));
  return { added, removed: [...left] };
}

export class Activity {
  private readonly db: Database;
  private readonly app: string;
  private readonly platforms: Record<Move | 'imported', Ledger> = {
    subscribed: {},
    optedOut: {},
    retired: {},
    imported: {},
  };
  /** By packed topics, since most rows share theirs. */
  private readonly topics: Record<Move, Map<string, number>> = {
    subscribed: new Map(),
    optedOut: new Map(),
    retired: new Map(),
  };
  private readonly events = new Map<ReaderEvent, object[]>();

  constructor(db: Database, app: string) {
    this.db = db;
    this.app = app;
  }

  /** An import is no reader's doing, so it counts for no topic and calls no webhook. */
  note(location: Location, before: Profile | undefined, after: Profile, isImport: boolean): void {
    const { platform } = location;
    const move = moveOf(before?.state, after.state);
    if (move) addTo(this.platforms[move], platform, 1);
    if (isImport && move === 'subscribed') addTo(this.platforms.imported, platform, 1);
    if (isImport) return;

    if (move) this.countTopics(move, (move === 'subscribed' ? after : (before as Profile)).packedTopics);
    else if (before && after.state === ACTIVE) this.compareTopics(before.packedTopics, after.packedTopics);
    if (move === 'subscribed') this.tell('subscribers.subscribed', location, after);
    if (isOptedOut(after.state) && !isOptedOut(before?.state ?? '')) this.tell('subscribers.optedOut', location, after);
    this.tellTopics(location, before?.packedTopics ?? '', after);
    if (before?.userId && before.userId !== after.userId) this.tell('users.signedOut', location, before);
  }

  private countTopics(move: Move, packed: string): void {
    if (packed) this.topics[move].set(packed, (this.topics[move].get(packed) ?? 0) + 1);
  }

  private compareTopics(before: string, after: string): void {
    if (before === after) return;
    const { added, removed } = topicsChanged(before, after);
    for (const topic of added) this.countTopics('subscribed', topic);
    for (const topic of removed) this.countTopics('optedOut', topic);
  }

  private tellTopics(location: Location, before: string, after: Profile): void {
    const type = 'subscribers.topicsChanged';
    if (!this.db.announces?.(this.app, type) || before === after.packedTopics) return;
    const change = topicsChanged(before, after.packedTopics);
    if (change.added.length + change.removed.length > 0) this.tell(type, location, after, change);
  }

  private tell(type: ReaderEvent, location: Location, { userId }: Profile, more?: object): void {
    if (!this.db.announces?.(this.app, type)) return;
    const event = { ...readerEvent(location, userId, this.db.clock.now()), ...more };
    if (!this.events.get(type)?.push(event)) this.events.set(type, [event]);
  }

  addTo(transaction: Transaction, shard: number): void {
    const { app } = this;
    const counts = new Counter();
    for (const [name, amounts] of Object.entries(this.platforms) as [Move | 'imported', Ledger][]) {
      for (const [platform, amount] of Object.entries(amounts))
        counts.add(fieldOf(name, `platform:${platform}`), amount);
    }
    for (const [move, lists] of Object.entries(this.topics) as [Move, Map<string, number>][]) {
      for (const [packed, amount] of lists) {
        for (const topic of unpackTopics(packed)) counts.add(fieldOf(move, `topic:${topic}`), amount);
      }
    }
    const key = keys.activity(app, shard, dayOf(this.db.clock.now()));
    const changes = [...counts];
    for (const [field, amount] of changes) transaction.add('HINCRBY', key, field, amount);
    if (changes.length > 0) transaction.add('PEXPIRE', key, KEPT_MS, 'NX');
    for (const [type, events] of this.events)
      addToOutbox(transaction, app, shard, { kind: 'batch', type, data: { events } });
  }
}

/** What every reader event says. */
export function readerEvent(location: Location, userId: string | undefined, now: number): object {
  return { id: subscriberId(location), platform: location.platform, userId: userId || null, at: iso(now) };
}
