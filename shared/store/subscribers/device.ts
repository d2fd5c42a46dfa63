// A device in the working copy: the entries of its tokens, and the rows that those lead to.
import { type OptOut, optOutOf, type SubscriberRecord } from '../../domain/readers/record.ts';
import { type Row, setRecord, type WorkingCopy, type WorkingEntry } from './working-copy.ts';

export interface Device {
  entry: WorkingEntry;
  /** An FCM token can be given as `ios` or as `android`, and is one phone under both. */
  twin: WorkingEntry | undefined;
  /** Those of a registration's `previousToken`, on each platform. */
  previous: WorkingEntry[];
  /** All of those. */
  entries: WorkingEntry[];
  /** The row that the change names. */
  row: Row | undefined;
  /** Those of the user whom the change signs in, if it is to take them. */
  usersTopics?: string[];
}

export type LiveRow = Row & { record: SubscriberRecord };

export const isKnown = (entry: WorkingEntry | undefined): boolean =>
  entry?.row !== undefined || entry?.leftAt !== undefined;

/** Whether the row is the one that a registration's `previousToken` had. */
export function isPrevious({ entry, previous }: Device, row: Row): boolean {
  return previous.some((old) => old.row === row) && (entry.row !== row || row.record?.token !== entry.token);
}

/** The rows that the device's entries lead to, whatever token they hold. */
export function liveRows({ row: named, entries }: Device): LiveRow[] {
  const rows = named?.record ? [named] : [];
  for (const { row } of entries) if (row?.record && !rows.includes(row)) rows.push(row);
  return rows as LiveRow[];
}

/** The rows that hold one of the device's tokens, oldest first. */
export function heldRows(device: Device): LiveRow[] {
  const rows = liveRows(device);
  if (rows.length === 0) return rows;
  const held = rows.filter(({ record }) => device.entries.some(({ token }) => token === record.token));
  const ageOf = (row: LiveRow): number => (isPrevious(device, row) ? -1 : row.record.registeredAt);
  return held.length > 1 ? held.sort((first, second) => ageOf(first) - ageOf(second)) : held;
}

export function setEntry(entry: WorkingEntry, row: Row | undefined, leftAt?: number, optOut?: OptOut): void {
  entry.row = row;
  entry.leftAt = leftAt;
  entry.optOut = optOut;
  entry.isChanged = true;
}

/** Removes these rows, and has the index say that the token has left. With `forgets`, it says nothing of the token. */
export function removeRows(copy: WorkingCopy, device: Device, rows: LiveRow[], now: number, forgets = false): void {
  const { entries } = device;
  const last = rows.at(-1)?.record;
  for (const row of rows) setRecord(row, undefined);
  if (!last && !entries.some(isKnown)) copy.withdrawn.add(device.entry.slot);
  for (const entry of entries) {
    const { row, slot } = entry;
    if (row?.record?.token === entry.token || !(isKnown(entry) || (last && entry === device.entry))) continue;
    // A successor stays linked. So does a row on another shard, which a repeat must find if that goes back in time.
    const staysLinked = row && (row.record || row.location.shard !== slot.shard);
    if (forgets) setEntry(entry, undefined);
    else setEntry(entry, staysLinked ? row : undefined, now, last ? optOutOf(last) : entry.optOut);
  }
}

function leavePrevious(copy: WorkingCopy, { entry, previous }: Device, kept: Row, now: number): void {
  for (const old of previous) {
    if (!isKnown(old) || old.leftAt !== undefined) continue;
    const record = old.row?.record;
    const optOut = record?.token === old.token ? optOutOf(record) : old.optOut;
    setEntry(old, old.platform === kept.location.platform ? kept : old.row, now, optOut);
  }
  const unknown = !previous.some(isKnown) && previous.find(({ platform }) => platform === entry.platform);
  if (unknown) copy.withdrawn.add(unknown.slot);
}

/** Gives `kept` this record, makes it the device's only row, and has the index say so. */
export function keepOnly(
  copy: WorkingCopy,
  device: Device,
  held: Row[],
  kept: Row,
  record: SubscriberRecord,
  now: number,
): void {
  if (device.previous.length > 0) leavePrevious(copy, device, kept, now);
  for (const row of held) {
    if (row === kept) continue;
    row.mergedInto = kept;
    setRecord(row, undefined);
  }
  setRecord(kept, record);
  for (const entry of device.entries) {
    if (entry.token !== record.token) continue;
    if (entry.platform === record.platform) setEntry(entry, kept, undefined, optOutOf(record));
    else setEntry(entry, undefined);
  }
}
