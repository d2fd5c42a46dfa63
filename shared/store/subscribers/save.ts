// Writes a working copy back, provided that what it changes is still as it was read. Mostly that is one step on each
// shard. What cannot be, goes in an order that loses nothing: the rows that stay, the rows that were merged into them,
// and then the entries. The first step leaves a note in the outbox, so that a worker mends whatever is left undone.
import { groupBy } from '../../domain/common/values.ts';
import { Profile } from '../../domain/packed/rows.ts';
import type { ConfirmChange } from '../database.ts';
import { takeOver } from '../deliveries/former-rows.ts';
import { inOneWrite } from '../redis/pipelined.ts';
import type { Transaction } from '../redis/transaction.ts';
import { hasUsers } from './attributes.ts';
import { placeNumber } from './find.ts';
import { takeIds } from './id-ranges.ts';
import { addToOutbox } from './outbox.ts';
import { ShardWriters } from './row-writer.ts';
import { packEntry } from './token-index.ts';
import { addToDirectory, directoryEntryOf, hasDirectory } from './user-directory.ts';
import { noteWithdrawn } from './withdrawn.ts';
import { packedRows, type Row, type WorkingCopy, type WorkingEntry } from './working-copy.ts';

export type Unsaved = Set<Row | WorkingEntry>;

/** Writes that go out together, one step on each shard. */
class Writes {
  private readonly copy: WorkingCopy;
  private readonly writers: ShardWriters;
  private readonly toMend = new Map<number, Set<Row>>();
  readonly parts: [part: Row | WorkingEntry, shard: number][] = [];

  constructor(copy: WorkingCopy) {
    this.copy = copy;
    this.writers = new ShardWriters(copy.app, copy.db);
  }

  on(shard: number): Transaction {
    return this.writers.at({ shard }).transaction;
  }

  addRow(row: Row): void {
    const { location, stored, sequels = [] } = row;
    this.writers.at(location).write(location, stored, packedRows(row), row.isImported);
    for (const sequel of sequels) addToOutbox(this.on(location.shard), this.copy.app, location.shard, sequel());
    this.parts.push([row, location.shard]);
  }

  addEntry(entry: WorkingEntry, packed: string): void {
    const { shard, key, field } = entry.slot;
    this.on(shard).claim(key, field, packed, entry.stored);
    this.parts.push([entry, shard]);
  }

  /** Has a worker mend these rows, if the step on `shard` lasts. */
  note(shard: number, ...rows: Row[]): void {
    const noted = this.toMend.get(shard) ?? new Set();
    for (const row of rows) this.toMend.set(shard, noted.add(row));
  }

  /** Gives the parts that met a conflict. */
  async commit(access: 'new-work' | 'running-work'): Promise<(Row | WorkingEntry)[]> {
    for (const [shard, rows] of this.toMend) {
      const locations = [...rows].map(({ location }) => location);
      addToOutbox(this.on(shard), this.copy.app, shard, { kind: 'mend', locations });
    }
    const conflicts = await this.writers.commit(this.copy.db, access);
    return conflicts.size === 0 ? [] : this.parts.flatMap(([part, shard]) => (conflicts.has(shard) ? part : []));
  }
}

async function numberNewRows({ db, rows }: WorkingCopy): Promise<void> {
  const fresh = rows.map(({ location }) => location).filter(({ id }) => id === 0);
  await Promise.all(
    [...groupBy(fresh, placeNumber).values()].map(async (locations) => {
      let id = await takeIds(db, locations[0] as Row['location'], locations.length);
      for (const location of locations) location.id = id++;
    }),
  );
}

function hasChanged(row: Row): boolean {
  const { stored } = row;
  const packed = packedRows(row);
  return stored?.profile !== packed?.profile || stored?.address !== packed?.address;
}

/** A file that fails is imported again, but a request may never be repeated. */
function isSignedInByRequest({ record, stored, isImported }: Row): boolean {
  return (
    !isImported && record?.userId !== undefined && record.userId !== (stored && new Profile(stored.profile).userId)
  );
}

const isApart = (row: Row | undefined, { slot }: WorkingEntry): row is Row =>
  row !== undefined && row.location.shard !== slot.shard;

/** The users of `signedIn` are yet to have their attributes copied in, or their directory entries confirmed. */
function planWrites(copy: WorkingCopy, signedIn: Row[]): [first: Writes, merged: Writes, last: Writes] {
  const [first, merged, last] = [new Writes(copy), new Writes(copy), new Writes(copy)];
  for (const row of copy.rows) {
    const { mergedInto } = row;
    if (hasChanged(row)) (mergedInto ? merged : first).addRow(row);
    if (mergedInto) first.note(mergedInto.location.shard, mergedInto, row);
  }
  for (const row of signedIn) first.note(row.location.shard, row);
  for (const entry of copy.entries.values()) {
    const { slot, row, storedRow, leftAt, optOut } = entry;
    const packed = entry.isChanged ? packEntry(slot.shard, { row: row?.location, leftAt, optOut }) : entry.stored;
    if (packed === entry.stored) continue;
    const writes = storedRow?.mergedInto || isApart(row ?? storedRow, entry) ? last : first;
    writes.addEntry(entry, packed);
    if (writes === last && row?.record && leftAt === undefined) first.note(row.location.shard, row);
    // That shard may yet go back to a time when its row had this token.
    if (isApart(storedRow, entry) && storedRow !== row) writes.note(slot.shard, storedRow);
  }
  return [first, merged, last];
}

/** A row is not removed for a merge that another shard could still lose, without a copy of the result in its place. */
async function keepUnconfirmedMerges(copy: WorkingCopy, merged: Writes, confirm: ConfirmChange): Promise<void> {
  const apart = copy.rows.filter(
    ({ location, mergedInto }) => mergedInto && mergedInto.location.shard !== location.shard,
  );
  const shards = apart.map(({ mergedInto }) => (mergedInto as Row).location.shard);
  if (apart.length === 0 || (await confirm(shards))) return;
  for (const { location, mergedInto } of apart) {
    const { record, location: into } = mergedInto as Row;
    if (record)
      addToOutbox(merged.on(location.shard), copy.app, location.shard, { kind: 'mend', locations: [into], record });
  }
}

/** Gives what it could not write, because another request had changed it. */
export async function save(copy: WorkingCopy, access: 'new-work' | 'running-work'): Promise<Unsaved> {
  const { db, app } = copy;
  const confirm = db.beginChange();
  const signedIn = copy.rows.filter(isSignedInByRequest);
  // Before its row, and for an unchanged one too, since this may be the repeat of a change whose entry was lost.
  for (const row of copy.rows) row.listed = directoryEntryOf(db, row.location, row.record?.userId);
  const listed = copy.rows.map((row) => row.listed).filter((entry) => entry !== undefined);
  const [hasSequel] = await inOneWrite(db.redis, () =>
    Promise.all([
      signedIn.length > 0 && (hasDirectory(db) || hasUsers(db, app)),
      numberNewRows(copy),
      addToDirectory(db, app, listed),
      noteWithdrawn(db, app, [...copy.withdrawn]),
    ]),
  );
  const successors = copy.rows.filter(({ successorOf }) => successorOf);
  await Promise.all(
    successors.map(({ location, successorOf = [] }) =>
      takeOver(
        db,
        location,
        successorOf.map((old) => old.location),
      ),
    ),
  );
  const [first, merged, last] = planWrites(copy, hasSequel ? signedIn : []);
  const unsaved = await first.commit(access);
  if (unsaved.length === 0) await keepUnconfirmedMerges(copy, merged, confirm);
  for (const later of [merged, last]) {
    unsaved.push(...(unsaved.length > 0 ? later.parts.map(([part]) => part) : await later.commit('running-work')));
  }
  return new Set(unsaved);
}
