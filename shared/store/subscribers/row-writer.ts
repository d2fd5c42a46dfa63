import { dayOf } from '../../domain/common/clock.ts';
import { PLATFORMS } from '../../domain/common/fields.ts';
import { ownerIn, Profile, type Rows, withAttributes } from '../../domain/packed/rows.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { Transaction } from '../redis/transaction.ts';
import { Activity } from '../stats/activity.ts';
import { ListChanges, listChunkOf } from './id-lists.ts';
import type { Location } from './indexes.ts';
import { PAGE_IDS, pageOf } from './pages.ts';
import { TermChanges } from './tag-index.ts';
import { TotalsChange } from './totals.ts';
import { userMember, userScore } from './user-index.ts';

/** The keys around one id. Each is built, and hashed, once for all the rows of a page. */
interface Neighbourhood {
  profiles: string;
  addresses: string;
  counter: string;
  jumps: string;
  lists: ListChanges;
  terms: TermChanges;
}

/** Gathers changes to rows of one app and shard, with their indexes and totals, into one step. Every change passes here. */
export class RowWriter {
  readonly transaction = new Transaction();
  private readonly app: string;
  private readonly shard: number;
  private readonly users: string;
  private readonly today: number;
  private readonly activity: Activity | undefined;
  private readonly totals = new TotalsChange();
  private readonly pages = new Map<number, Neighbourhood>();
  private readonly lists = new Map<string, ListChanges>();

  /** With `db`, the changes count in the daily totals and are announced. A restore's do not. */
  constructor(app: string, shard: number, db?: Database) {
    this.activity = db && new Activity(db, app);
    this.today = dayOf(db?.clock.now() ?? Date.now());
    this.app = app;
    this.shard = shard;
    this.users = keys.users(app, shard);
  }

  /** Writes `after` over `before`, provided that the rows are still as they were read. Undefined means no rows. */
  write(location: Location, before: Rows | undefined, after: Rows | undefined, isImport = false): void {
    if (after?.profile === before?.profile && after?.address === before?.address) return;
    const field = String(location.id % PAGE_IDS);
    const { profiles, addresses, counter, jumps } = this.around(location);
    // A row under an id that a new master never gave out would lie in a jump, where no walk finds it.
    if (!before) this.transaction.expectGiven(counter, jumps, location.id);
    this.writeRow(profiles, field, before?.profile, after?.profile);
    this.writeRow(addresses, field, before?.address, after?.address);
    const old = before && new Profile(before.profile);
    const fresh = after && new Profile(after.profile);
    if (old?.userId !== fresh?.userId || (!fresh?.userId && before?.address !== after?.address)) {
      this.indexUser(
        location,
        old && ownerIn(old, before?.address ?? ''),
        fresh && ownerIn(fresh, after?.address ?? ''),
      );
    }
    if (after?.profile !== before?.profile) this.changed(location, old, fresh);
    if (fresh) this.activity?.note(location, old, fresh, isImport);
  }

  /** A quicker `write` for a profile of which only the user's attributes change. */
  writeAttributes(location: Location, profile: string, packedAttributes: string): void {
    const { profiles, terms } = this.around(location);
    const fresh = withAttributes(profile, packedAttributes);
    this.writeRow(profiles, String(location.id % PAGE_IDS), profile, fresh);
    terms.note(new Profile(profile), new Profile(fresh));
  }

  private changed(location: Location, before: Profile | undefined, after: Profile | undefined): void {
    const near = this.around(location);
    near.lists.note(location.id, before, after);
    near.terms.note(before, after);
    if (before) this.totals.count(location.platform, before, -1);
    if (after) this.totals.count(location.platform, after, 1);
  }

  private around(location: Location): Neighbourhood {
    const page = pageOf(location.id);
    const name = page * PLATFORMS.length + PLATFORMS.indexOf(location.platform);
    let near = this.pages.get(name);
    if (!near) {
      near = {
        profiles: keys.profiles(location, page),
        addresses: keys.addresses(location, page),
        counter: keys.lastId(location),
        jumps: keys.jumps(location),
        lists: this.listsAround(location),
        terms: new TermChanges(location, page),
      };
      this.pages.set(name, near);
    }
    return near;
  }

  private writeRow(key: string, field: string, old: string | undefined, fresh: string | undefined): void {
    if (old) this.transaction.expectField(key, field, old);
    if (!fresh) this.transaction.collect('HDEL', key, field);
    else if (fresh !== old) this.transaction.collect('HSET', key, field, fresh);
  }

  private indexUser(location: Location, before: string | undefined, after: string | undefined): void {
    if (before === after) return;
    if (before) this.transaction.changeTable('ZREM', this.users, userScore(before), userMember(location));
    if (after) this.transaction.changeTable('ZADD', this.users, userScore(after), userMember(location));
  }

  private listsAround(location: Location): ListChanges {
    const chunk = listChunkOf(location.id);
    const name = `${location.platform}:${chunk}`;
    const lists = this.lists.get(name) ?? new ListChanges(location, chunk, this.today);
    this.lists.set(name, lists);
    return lists;
  }

  /** Adds the changes of lists and totals, and gives the finished step. */
  finish(): Transaction {
    for (const lists of this.lists.values()) lists.addTo(this.transaction);
    for (const { terms } of this.pages.values()) terms.addTo(this.transaction);
    this.activity?.addTo(this.transaction, this.shard);
    return this.totals.addTo(this.transaction, this.app, this.shard);
  }
}

/** A writer for each shard that rows turn out to be on. */
export class ShardWriters {
  private readonly app: string;
  private readonly db: Database | undefined;
  private readonly writers = new Map<number, RowWriter>();

  constructor(app: string, db?: Database) {
    this.db = db;
    this.app = app;
  }

  at({ shard }: Pick<Location, 'shard'>): RowWriter {
    const writer = this.writers.get(shard) ?? new RowWriter(this.app, shard, this.db);
    this.writers.set(shard, writer);
    return writer;
  }

  /** Returns the shards on which a row had changed, so that nothing was written there. */
  async commit(db: Database, access: 'new-work' | 'running-work'): Promise<Set<number>> {
    const conflicts = new Set<number>();
    await Promise.all(
      [...this.writers].map(async ([shard, writer]) => {
        if (!(await writer.finish().commit(db.redis, access))) conflicts.add(shard);
      }),
    );
    return conflicts;
  }
}
