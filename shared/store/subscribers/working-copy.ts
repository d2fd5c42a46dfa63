// The token entries and rows that a batch of changes works on, read once and then changed in memory.
import { packRows, type Rows } from '../../domain/packed/rows.ts';
import type { DeviceName } from '../../domain/readers/changes.ts';
import type { SubscriberRecord } from '../../domain/readers/record.ts';
import type { Database } from '../database.ts';
import { findAt, placeNumber } from './find.ts';
import { type Location, readSlots, type Slot } from './indexes.ts';
import type { Sequel } from './outbox.ts';
import { type TokenEntry, tokenSlot, unpackEntry } from './token-index.ts';
import type { DirectoryEntry } from './user-directory.ts';

export interface Row {
  /** A new row's id is 0 until it is saved. */
  location: Location;
  stored: Rows | undefined;
  /** Undefined if the row is gone. */
  record: SubscriberRecord | undefined;
  /** `record`, once it has been packed. */
  packed: Rows | undefined;
  isImported: boolean;
  /** The row that has taken this one in. */
  mergedInto: Row | undefined;
  /** Rows whose deliveries this one takes over. */
  successorOf: Row[] | undefined;
  /** For the outbox, in the step that writes the row. */
  sequels: (() => Sequel)[] | undefined;
  /** Its user's entry in the directory, once it is being saved. */
  listed: DirectoryEntry | undefined;
}

export interface WorkingEntry extends DeviceName, Omit<TokenEntry, 'row'> {
  slot: Slot;
  /** Empty if there is none. */
  stored: string;
  /** Where it led when it was read, and where it leads now. */
  storedRow: Row | undefined;
  row: Row | undefined;
  isChanged: boolean;
}

export function packedRows(row: Row): Rows | undefined {
  row.packed ??= row.record && packRows(row.location.id, row.record);
  return row.packed;
}

export function setRecord(row: Row, record: SubscriberRecord | undefined): void {
  row.record = record;
  row.packed = undefined;
}

const blankRow = (location: Location): Row => ({
  location,
  stored: undefined,
  record: undefined,
  packed: undefined,
  isImported: false,
  mergedInto: undefined,
  successorOf: undefined,
  sequels: undefined,
  listed: undefined,
});

export class WorkingCopy {
  readonly db: Database;
  readonly app: string;
  readonly entries = new Map<string, WorkingEntry>();
  readonly rows: Row[] = [];
  /** Tokens that were deleted or replaced, and that Salvo has never had. */
  readonly withdrawn = new Set<Slot>();
  private readonly rowsByPlace: Map<number, Row>[] = [];

  constructor(db: Database, app: string) {
    this.db = db;
    this.app = app;
  }

  /** It is empty until it is read. `slot` saves hashing the token again. */
  entry(
    platform: DeviceName['platform'],
    token: string,
    slot = tokenSlot(this.db, this.app, platform, token),
  ): WorkingEntry {
    let entry = this.entries.get(slot.field);
    if (!entry) {
      entry = {
        platform,
        token,
        slot,
        stored: '',
        storedRow: undefined,
        row: undefined,
        leftAt: undefined,
        optOut: undefined,
        isChanged: false,
      };
      this.entries.set(slot.field, entry);
    }
    return entry;
  }

  /** It is gone until it is read. */
  row(location: Location): Row {
    const place = placeNumber(location);
    this.rowsByPlace[place] ??= new Map();
    let row = this.rowsByPlace[place].get(location.id);
    if (!row) {
      row = this.addRow(location);
      this.rowsByPlace[place].set(location.id, row);
    }
    return row;
  }

  addRow(location: Location): Row {
    const row = blankRow(location);
    this.rows.push(row);
    return row;
  }

  async readEntries(entries: WorkingEntry[]): Promise<void> {
    const slots = entries.map(({ slot }) => slot);
    (await readSlots(this.db, slots)).forEach((stored, position) => {
      if (!stored) return;
      const entry = entries[position] as WorkingEntry;
      const { row, leftAt, optOut } = unpackEntry(entry.slot.shard, stored);
      entry.stored = stored;
      entry.row = row && this.row({ app: this.app, platform: entry.platform, shard: row.shard, id: row.id });
      entry.storedRow = entry.row;
      entry.leftAt = leftAt;
      entry.optOut = optOut;
    });
  }

  async readRows(rows: Row[]): Promise<void> {
    const locations = rows.map(({ location }) => location);
    (await findAt(this.db, locations)).forEach((found, position) => {
      const row = rows[position] as Row;
      row.stored = row.packed = found?.rows;
      row.record = found?.record;
    });
  }
}
