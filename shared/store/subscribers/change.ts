// Every change of a subscriber: read what it is about, apply it in memory, and save that if nothing changed meanwhile.
import { type SubscriberRecord, userKey } from '../../domain/readers/record.ts';
import type { Database } from '../database.ts';
import { untilWritten } from '../redis/transaction.ts';
import { apply } from './apply.ts';
import {
  type Copy,
  copyAttributes,
  hasUsers,
  isErasure,
  noteReturn,
  noteUsers,
  unpackUser,
  userRecordSlot,
} from './attributes.ts';
import type { Change, ChangeResult, Written } from './change-types.ts';
import type { Device } from './device.ts';
import { findByTokens, type TokenRef } from './find.ts';
import { readSlots, type Slot } from './indexes.ts';
import { readDevices } from './read-devices.ts';
import { save } from './save.ts';
import { directoryShardOf } from './user-directory.ts';
import { readWithdrawn } from './withdrawn.ts';
import { type Row, WorkingCopy } from './working-copy.ts';

export type { Change, ChangeResult, Written };

export interface ChangeOptions {
  /** Saves a read when no imported token is stored yet, and costs a write when one is. */
  likelyNew?: boolean;
  /** Gives the results and writes nothing, so a new row has id 0. */
  dryRun?: boolean;
  /** Writes even when Redis is full, as deleting and mending always do. */
  despiteMemory?: boolean;
}

/** Reads the attributes only once the rows are written: a later change to them then finds these devices itself. */
async function giveAttributes(db: Database, app: string, signedIn: Written[], isMending: boolean): Promise<void> {
  if (signedIn.length === 0 || !(isMending || (await hasUsers(db, app)))) return;
  const slots = signedIn.map(({ record }) => userRecordSlot(db, app, userKey(record.userId as string)));
  const records = await readSlots(db, slots);
  const users = records.map(unpackUser);
  const stale: Copy[] = [];
  users.forEach(({ packedAttributes }, position) => {
    const { record, location } = signedIn[position] as Written;
    if (record.packedAttributes === packedAttributes) return;
    record.packedAttributes = packedAttributes;
    stale.push({ location, userId: record.userId as string, slot: slots[position] as Slot, packedAttributes });
  });
  if (isMending && users.some(({ packedAttributes }) => packedAttributes)) await noteUsers(db, app);
  await copyAttributes(db, stale);
  const returns = signedIn.flatMap(({ record, isSignIn }, position) =>
    isSignIn && isErasure(records[position] ?? null)
      ? noteReturn(db, slots[position] as Slot, records[position] as string, record.userId as string)
      : [],
  );
  await Promise.all(returns);
}

/** The rows that the device had when it was read, and has now. */
function rowsAround(device: Device): Row[] {
  const rows = [device.row];
  for (const { row, storedRow } of device.entries) rows.push(row, storedRow);
  return rows.filter((row) => row !== undefined);
}

function noteTouched({ touched }: Change, device: Device | undefined, { db, withdrawn }: WorkingCopy): void {
  if (!touched || !device) return;
  for (const { location, listed } of rowsAround(device)) {
    touched.push(location.shard);
    if (listed) touched.push(directoryShardOf(db, listed.score));
  }
  for (const { slot } of device.entries) {
    touched.push(slot.shard);
    if (withdrawn.has(slot)) touched.push('control');
  }
}

/** A token without an entry, which a change has just noted as withdrawn or given its entry back. */
type Unindexed = TokenRef & { slot: Slot } & Pick<Change, 'touched'>;

function unindexedBy({ kind, touched }: Change, device: Device | undefined, { withdrawn }: WorkingCopy): Unindexed[] {
  return (device?.entries ?? []).flatMap(({ platform, token, slot, stored, row }) =>
    !stored && (row ? kind === 'mend' : withdrawn.has(slot)) ? { platform, token, slot, touched } : [],
  );
}

/** After a failover those two can cross, each unseen by the other. So both look again once they have written. */
async function removeWithdrawn(db: Database, app: string, tokens: Unindexed[]): Promise<void> {
  const slots = tokens.map(({ slot }) => slot);
  const [found, times] = await Promise.all([findByTokens(db, app, tokens), readWithdrawn(db, app, slots)]);
  const deletes = tokens.flatMap((name, at): Change | never[] => {
    const only = ({ registeredAt }: SubscriberRecord): boolean => registeredAt < (times[at] ?? 0);
    return found[at] && only(found[at].record) ? { kind: 'delete', ...name, only } : [];
  });
  if (deletes.length > 0) await changeSubscribers(db, app, deletes);
}

const mayGrow = ({ kind }: Change): boolean => kind === 'register' || kind === 'update' || kind === 'import';

/** Applies changes in order. Each is safe to repeat, so a caller may try again after an outage. */
export async function changeSubscribers(
  db: Database,
  app: string,
  changes: Change[],
  { likelyNew = false, dryRun, despiteMemory }: ChangeOptions = {},
): Promise<ChangeResult[]> {
  const results = new Array<ChangeResult>(changes.length);
  const access = changes.some(mayGrow) && !despiteMemory ? 'new-work' : 'running-work';
  let left = [...changes.keys()];
  let isFirstTry = true;
  const unindexed: Unindexed[] = [];
  await untilWritten('subscriber', async () => {
    const copy = new WorkingCopy(db, app);
    const now = db.clock.now();
    const batch = left.map((position) => changes[position] as Change);
    const devices = await readDevices(copy, batch, likelyNew && isFirstTry && !dryRun);
    // A named row has changed its token between two reads.
    if (devices.some((device) => device?.row?.record && device.row.record.token !== device.entry.token)) return false;
    const applied = batch.map((change, turn) => apply(copy, devices[turn], change, now));
    const unsaved = dryRun ? new Set() : await save(copy, access);
    const isUnsaved = (part: object): boolean => unsaved.has(part);
    isFirstTry = false;
    left = left.filter((position, turn) => {
      const change = batch[turn] as Change;
      const device = devices[turn];
      noteTouched(change, device, copy);
      if (change.kind === 'mend' || copy.withdrawn.size > 0) unindexed.push(...unindexedBy(change, device, copy));
      const rows = unsaved.size > 0 && device ? rowsAround(device) : undefined;
      // Once its rows are written, a further try would find nothing to do and say so.
      if (!rows?.some(isUnsaved)) results[position] ??= applied[turn] as ChangeResult;
      return rows && (rows.some(isUnsaved) || (device as Device).entries.some(isUnsaved));
    });
    return left.length === 0;
  });
  if (!dryRun && unindexed.length > 0) await removeWithdrawn(db, app, unindexed);
  const signedIn = results.filter((result): result is Written => 'record' in result && Boolean(result.record.userId));
  if (!dryRun) await giveAttributes(db, app, signedIn, changes[0]?.kind === 'mend');
  return results;
}
