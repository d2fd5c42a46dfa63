// Applies one change to the working copy. It does no I/O.
import { SalvoError } from '../../domain/common/errors.ts';
import type { Platform } from '../../domain/common/fields.ts';
import { applyChange, type Edit, withdrawalsIn } from '../../domain/readers/changes.ts';
import { choicesIn } from '../../domain/readers/merge.ts';
import { type SubscriberRecord, sizeOf } from '../../domain/readers/record.ts';
import { type Change, type Device, entriesOf, rowsOf } from './device.ts';
import { type Location, subscriberId } from './indexes.ts';
import { optedOutAtOf } from './token-index.ts';
import { type Entry, packedRows, type Row, setRecord, type WorkingCopy } from './working-copy.ts';

export interface Written {
  outcome: 'created' | 'updated' | 'unchanged';
  location: Location;
  record: SubscriberRecord;
  /** It has opted the reader out or in. */
  changedConsent: boolean;
  /** What an import would have changed, had no registration set it: `locale`, `tags.plan`, `topics.sport`. */
  leftAlone?: string[];
}

export type ChangeResult =
  | Written
  | { outcome: 'deleted'; location: Location }
  /** `unregistered` is an imported token that its device has since withdrawn, and `erased` one of an erased user. */
  | { outcome: 'absent' | 'unregistered' | 'erased' }
  | { outcome: 'refused'; error: SalvoError };

type LiveRow = Row & { record: SubscriberRecord };

const ABSENT: ChangeResult = { outcome: 'absent' };
const NO_EDIT: Edit = { kind: 'update', fields: {} };

const recordOf = ({ record }: LiveRow): SubscriberRecord => record;
const isKnown = (entry: Entry | undefined): boolean => entry?.row !== undefined || entry?.leftAt !== undefined;

/** Whether the row is the one that a registration's `previousToken` had. */
function isPrevious({ entry, previous }: Device, row: Row): boolean {
  return previous.some((old) => old.row === row) && (entry.row !== row || row.record?.token !== entry.token);
}

/** The rows that hold one of the device's tokens, oldest first. */
function heldRows(device: Device, { only }: Change): LiveRow[] {
  const entries = entriesOf(device);
  const held = rowsOf(device).filter(
    (row): row is LiveRow =>
      entries.some(({ token }) => token === row.record?.token) && (only?.(row.record as SubscriberRecord) ?? true),
  );
  const ageOf = (row: LiveRow): number => (isPrevious(device, row) ? -1 : row.record.registeredAt);
  return held.length > 1 ? held.sort((first, second) => ageOf(first) - ageOf(second)) : held;
}

/** The latest opt-out that the device has anywhere but in the rows that it holds. */
function optedOutElsewhere(device: Device, successors: LiveRow[]): number | undefined {
  let latest: number | undefined;
  const times = entriesOf(device).map(({ optedOutAt }) => optedOutAt);
  for (const at of successors.length > 0 ? times.concat(successors.map(recordOf).map(optedOutAtOf)) : times) {
    if (at !== undefined) latest = Math.max(latest ?? 0, at);
  }
  return latest;
}

function setEntry(
  entry: Entry,
  row: Row | undefined,
  leftAt: number | undefined,
  optedOutAt: number | undefined,
): void {
  entry.row = row;
  entry.leftAt = leftAt;
  entry.optedOutAt = optedOutAt;
  entry.isChanged = true;
}

function remove(copy: WorkingCopy, device: Device, rows: LiveRow[], forgets: boolean, now: number): ChangeResult {
  const [last, entries] = [rows.at(-1), entriesOf(device)];
  const optedOutAt = last && optedOutAtOf(last.record);
  for (const row of rows) setRecord(row, undefined);
  if (!last && !entries.some(isKnown)) copy.withdrawn.push(device.entry.slot);
  for (const entry of entries) {
    const { row, slot } = entry;
    if (row?.record?.token === entry.token || !(isKnown(entry) || (last && entry === device.entry))) continue;
    // If the row's shard goes back in time, a repeat must still find it.
    const isApart = row && row.location.shard !== slot.shard;
    if (forgets) setEntry(entry, undefined, undefined, undefined);
    else setEntry(entry, isApart ? row : undefined, now, optedOutAt ?? entry.optedOutAt);
  }
  return last ? { outcome: 'deleted', location: last.location } : ABSENT;
}

/** A phone knows its platform. A file that says `android` may just be older than the row. */
function platformAfter(edit: Edit, { entry }: Device, held: LiveRow[]): Platform {
  const moves = edit.kind === 'register' || (edit.kind === 'import' && (entry.platform === 'ios' || edit.overwrite));
  return moves ? entry.platform : (held.at(-1)?.location.platform ?? entry.platform);
}

/** The previous token's row stays if it can, because running broadcasts know it. Otherwise the newest does. */
function rowToKeep(device: Device, held: LiveRow[], platform: Platform): LiveRow | undefined {
  const fitting = held.filter(({ location }) => location.platform === platform);
  return fitting.find((row) => isPrevious(device, row)) ?? fitting.at(-1);
}

/** Gives the refusal, if there is one, after storing what the change takes away from the rows as they are. */
function refuseGrowth(
  change: Change,
  edit: Edit,
  device: Device,
  held: LiveRow[],
  after: SubscriberRecord,
  now: number,
): SalvoError | undefined {
  const isNewToken = !held.some(({ record }) => record.token === after.token);
  const bytes = Math.max(0, sizeOf(after) - sizeOf(held.at(-1)?.record));
  if (!isNewToken && bytes === 0) return undefined;
  const withdrawals = held.map(({ record }) => withdrawalsIn(edit, record, after));
  const withdraws = withdrawals.some((fields) => Object.keys(fields).length > 0);
  const refusal = change.refusalOf?.({ bytes, isNewToken, withdraws });
  if (!refusal || !withdraws) return refusal;
  held.forEach((row, position) => {
    const { platform, token } = row.record;
    setRecord(
      row,
      applyChange(row.record, { kind: 'update', platform, token, fields: withdrawals[position] ?? {} }, now),
    );
    const entry = entriesOf(device).find((any) => any.row === row && any.token === token);
    if (entry) setEntry(entry, row, undefined, optedOutAtOf(row.record));
  });
  return refusal;
}

/** Makes `kept` the device's only row, and has the index say so. */
function keepOnly(
  copy: WorkingCopy,
  device: Device,
  held: LiveRow[],
  kept: Row,
  record: SubscriberRecord,
  now: number,
): void {
  const { entry, twin, previous } = device;
  const optOuts = previous.map(({ row, token }) =>
    row?.record?.token === token ? optedOutAtOf(row.record) : undefined,
  );
  for (const row of held as Row[]) {
    if (row === kept) continue;
    row.mergedInto = kept;
    setRecord(row, undefined);
  }
  setRecord(kept, record);
  for (const any of twin ? [entry, twin] : [entry]) {
    if (any.platform === record.platform) setEntry(any, kept, undefined, optedOutAtOf(record));
    else setEntry(any, undefined, undefined, undefined);
  }
  previous.forEach((old, position) => {
    if (!isKnown(old) || old.leftAt !== undefined) return;
    setEntry(old, old.platform === record.platform ? kept : old.row, now, optOuts[position] ?? old.optedOutAt);
  });
  const unknown = !previous.some(isKnown) && previous.find(({ platform }) => platform === entry.platform);
  if (unknown) copy.withdrawn.push(unknown.slot);
}

/** Tells the back end of a user whom a device key's change of token has signed out. */
function announceSignOut(edit: Edit, kept: Row, before: SubscriberRecord | undefined, after: SubscriberRecord): void {
  const { userId, token: previousToken } = before ?? {};
  const isDeviceMove = edit.kind === 'register' && edit.byDevice && previousToken !== after.token;
  if (!isDeviceMove || !userId || userId === after.userId || edit.fields.userId !== undefined) return;
  const data = { platform: after.platform, token: after.token, previousToken, userId, reason: 'tokenChanged' };
  kept.sequels ??= [];
  kept.sequels.push(() => ({
    kind: 'event',
    type: 'subscriber.signedOut',
    data: { id: subscriberId(kept.location), ...data },
  }));
}

function write(
  copy: WorkingCopy,
  device: Device,
  change: Change,
  edit: Edit,
  held: LiveRow[],
  now: number,
): ChangeResult {
  const { entry, twin } = device;
  // A token that was replaced still leads to its device's row, and starts from what the reader has chosen there.
  const successors = rowsOf(device).filter(
    (row): row is LiveRow => edit.kind === 'register' && held.length === 0 && row.record !== undefined,
  );
  const records = held.length > 0 ? held.map(recordOf) : successors.map(recordOf).map(choicesIn);
  if (change.kind === 'mend' && change.lost) records.unshift(change.lost);
  const platform = platformAfter(edit, device, held);
  const current = rowToKeep(device, held, platform);
  const [before, leftAlone, optedOutAt] = [(current ?? held[0])?.record, [], optedOutElsewhere(device, successors)];
  const named =
    'token' in change && change === edit && change.platform === platform
      ? change
      : { ...edit, platform, token: entry.token };
  const record = applyChange(current?.record, named, now, { records, optedOutAt, leftAlone });
  const refusal = change.refusalOf && refuseGrowth(change, edit, device, held, record, now);
  if (refusal) return { outcome: 'refused', error: refusal };

  const { shard } = (platform === entry.platform ? entry : (twin as Entry)).slot;
  const kept = current ?? copy.addRow({ app: copy.app, platform, shard, id: 0 });
  const [packedBefore, predecessors] = [
    current && packedRows(current),
    held.filter((row) => row !== kept).concat(successors),
  ];
  announceSignOut(edit, kept, held[0]?.record, record);
  keepOnly(copy, device, held, kept, record, now);
  kept.isImported ||= edit.kind === 'import';
  if (predecessors.length > 0) kept.successorOf = [...(kept.successorOf ?? []), ...predecessors];
  const packed = packedBefore && packedRows(kept);
  if (kept.location.id === 0) kept.packed = undefined;
  const isSame = packed && packed.profile === packedBefore.profile && packed.address === packedBefore.address;
  const outcome = !before ? 'created' : isSame ? 'unchanged' : 'updated';
  return {
    outcome,
    location: kept.location,
    record,
    changedConsent: record.consentChangedAt >= now && record.consentChangedAt !== before?.consentChangedAt,
    leftAlone: leftAlone.length > 0 ? [...new Set(leftAlone)] : undefined,
  };
}

/** Whether the token was deleted or replaced while these records of it were out of the index's reach. */
function hasLeftSince({ entry, twin }: Device, held: LiveRow[], lost: SubscriberRecord | undefined): boolean {
  if (held.some((row) => row === entry.row || row === twin?.row)) return false;
  const registeredAt = Math.max(lost?.registeredAt ?? 0, ...held.map(({ record }) => record.registeredAt));
  // If the entry leads to an older row, that has gone back in time, and the token's leaving with it.
  return Math.min(entry.leftAt ?? 0, entry.row?.record?.registeredAt ?? Infinity) > registeredAt;
}

export function apply(copy: WorkingCopy, device: Device | undefined, change: Change, now: number): ChangeResult {
  if (!device) return ABSENT;
  const { entry, twin } = device;
  const held = heldRows(device, change);
  if (held.length === 0 && 'location' in change) return ABSENT;
  if (change.kind === 'delete') return remove(copy, device, held, change.forgets ?? false, now);
  if (change.kind === 'mend') {
    if (hasLeftSince(device, held, change.lost)) return remove(copy, device, held, false, now);
  } else if (held.length === 0 && change.kind !== 'register') {
    if (change.kind === 'unsubscribe' && change.optedOut)
      setEntry(entry, entry.row, entry.leftAt ?? now, entry.optedOutAt ?? now);
    if (change.kind !== 'import') return ABSENT;
    if (isKnown(entry) || isKnown(twin)) return { outcome: 'unregistered' };
  }
  try {
    return write(copy, device, change, change.kind === 'mend' ? NO_EDIT : change, held, now);
  } catch (error) {
    if (!(error instanceof SalvoError)) throw error;
    return { outcome: 'refused', error };
  }
}
