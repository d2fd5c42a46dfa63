// Changes users, and through them the devices on which they are signed in.

import { SalvoError } from '../../domain/common/errors.ts';
import { packRows } from '../../domain/packed/rows.ts';
import { mergeTags, packTags, requireFit, unpackTags } from '../../domain/packed/tags.ts';
import { applyChange, type Change } from '../../domain/readers/changes.ts';
import { type SubscriberRecord, tokenState, UNSUBSCRIBED, userKey } from '../../domain/readers/record.ts';
import type { UserFields } from '../../domain/readers/user.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { untilWritten } from '../redis/retry.ts';
import { Transaction } from '../redis/transaction.ts';
import { type Copy, copyAttributes, noteUsers, packUser, unpackUser, userRecordSlot } from './attributes.ts';
import { changeSubscribers } from './change.ts';
import { findErased } from './erased.ts';
import { findAt, findOwned } from './find.ts';
import { locateEverywhere, readSlots, type Slot } from './indexes.ts';
import { ShardWriters } from './row-writer.ts';

export type UserChange = UserFields & { userId: string };

export type UserResult =
  | {
      outcome: 'created' | 'updated' | 'unchanged';
      leftAlone?: string[] /** It had no record, so others like it may be `likelyNew`. */;
      wasNew: boolean;
      /** It was left out of an import. */
      isErased: boolean;
    }
  | { outcome: 'refused'; error: SalvoError };

export interface UserOptions {
  /** Leaves alone what a registration has set, unless `overwrite`, clears no opt-out, and brings back no erased user. */
  imported?: boolean;
  overwrite?: boolean;
  dryRun?: boolean;
  /** Saves a read when none of the users has attributes yet, and costs a write when one has. */
  likelyNew?: boolean;
}

/** One change on its way. */
interface Work {
  change: UserChange;
  owner: string;
  slot: Slot;
  packedAttributes: string;
  /** The user had attributes or a device. */
  existed: boolean;
  wasNew: boolean;
  isErased: boolean;
  changed: boolean;
  leftAlone: string[] | undefined;
  error: SalvoError | undefined;
}

function refuse(work: Work, error: unknown): void {
  if (!(error instanceof SalvoError)) throw error;
  work.error = error;
}

function mergeAttributes(work: Work, stored: string | null, write: Transaction): void {
  const { attributes } = work.change;
  const user = unpackUser(stored);
  work.packedAttributes = user.packedAttributes;
  if (attributes !== undefined) {
    const merged = attributes ? mergeTags(unpackTags(user.packedAttributes), Object.entries(attributes)) : {};
    work.packedAttributes = packTags(requireFit(merged, 'attributes'));
  }
  work.wasNew = stored === null;
  work.existed = user.packedAttributes !== '';
  work.changed = work.packedAttributes !== user.packedAttributes;
  if (!work.changed) return;
  const { key, field } = work.slot;
  const fresh = packUser({
    packedAttributes: work.packedAttributes,
    userId: work.change.userId,
    erasedAt: user.erasedAt,
  });
  if (fresh) write.claim(key, field, fresh, stored);
  else write.expect('HGET', key, field, stored).add('HDEL', key, field);
}

function setsAttribute({ attributes }: UserChange): boolean {
  for (const key in attributes) if (attributes[key] !== null) return true;
  return false;
}

async function writeAttributes(db: Database, app: string, works: Work[], options: UserOptions): Promise<void> {
  const { imported, dryRun, likelyNew } = options;
  let left = works;
  // A wrong guess shows only as a claim that fails, so each change must make one.
  let guess = likelyNew && !dryRun && works.every(({ change }) => setsAttribute(change));
  await untilWritten('subscriber', async () => {
    const slots = left.map(({ slot }) => slot);
    const writes = db.shards.map(() => new Transaction());
    const records = guess ? slots.map(() => null) : await readSlots(db, slots);
    guess = false;
    const userIds = left.map(({ change }) => change.userId);
    const erased = imported ? await findErased(db, app, userIds, records) : undefined;
    records.forEach((stored, position) => {
      const work = left[position] as Work;
      work.isErased = erased?.has(work.change.userId) ?? false;
      if (work.isErased) return;
      try {
        mergeAttributes(work, stored, writes[work.slot.shard] as Transaction);
      } catch (error) {
        refuse(work, error);
      }
    });
    const written = await Promise.all(writes.map((write) => dryRun || write.commit(db.redis, 'new-work')));
    left = left.filter(({ slot }) => !written[slot.shard]);
    return left.length === 0;
  });
}

type Device = Copy & { work: Work };

function deviceChange({ platform, token, state }: SubscriberRecord, user: UserChange, options: UserOptions): Change {
  const fields = { addTopics: user.addTopics, removeTopics: user.removeTopics, optedOut: user.optedOut };
  if (!options.imported) return { kind: 'update', platform, token, fields };
  const active = tokenState(state) !== UNSUBSCRIBED;
  return { kind: 'import', platform, token, fields, active, overwrite: options.overwrite };
}

/** Passes topics and opt-outs on. */
async function editDevices(db: Database, app: string, devices: Device[], options: UserOptions): Promise<void> {
  let left = devices;
  await untilWritten('subscriber', async () => {
    const writers = new ShardWriters(app, db);
    const locations = left.map(({ location }) => location);
    (await findAt(db, locations)).forEach((stored, position) => {
      const device = left[position] as Device;
      const { work, location } = device;
      if (stored?.record.userId !== device.userId) return;
      work.leftAlone ??= [];
      try {
        const change = deviceChange(stored.record, work.change, options);
        const after = applyChange(stored.record, change, db.clock.now(), { leftAlone: work.leftAlone });
        const rows = packRows(location.id, after as SubscriberRecord);
        work.changed ||= rows.profile !== stored.rows.profile;
        writers.at(location).write(location, stored.rows, rows, options.imported);
      } catch (error) {
        refuse(work, error);
      }
    });
    // Only new topics take room, so an opt-out is stored even when Redis is full.
    const access = left.some(({ work }) => work.change.addTopics) ? 'new-work' : 'running-work';
    const conflicts = options.dryRun ? new Set() : await writers.commit(db, access);
    left = left.filter(({ location }) => conflicts.has(location.shard));
    return left.length === 0;
  });
}

const editsDevices = ({ work: { change } }: Device): boolean =>
  change.optedOut !== undefined || Boolean(change.addTopics ?? change.removeTopics);

/** The devices are looked for only once the attributes are written. One that signs in later reads them itself. */
async function changeDistinct(db: Database, app: string, works: Work[], options: UserOptions): Promise<void> {
  await writeAttributes(db, app, works, options);
  const owners = works.map(({ owner }) => owner);
  const devices: Device[] = [];
  (await locateEverywhere(db, app, owners)).forEach((locations, position) => {
    const work = works[position] as Work;
    const { change, slot, packedAttributes } = work;
    for (const location of work.error || work.isErased ? [] : locations) {
      devices.push({ work, location, userId: change.userId, slot, packedAttributes });
    }
  });
  await editDevices(db, app, devices.filter(editsDevices), options);
  (await copyAttributes(db, devices, options.dryRun)).forEach((isTheirs, position) => {
    if (isTheirs) (devices[position] as Device).work.existed = true;
  });
}

function resultOf({ error, changed, existed, wasNew, isErased, leftAlone }: Work): UserResult {
  if (error) return { outcome: 'refused', error };
  const outcome = !changed || isErased ? 'unchanged' : existed ? 'updated' : 'created';
  return { outcome, wasNew, isErased, leftAlone: leftAlone?.length ? [...new Set(leftAlone)] : undefined };
}

/** Applies changes as if in order. It is safe to repeat, and never creates or reactivates a device. */
export async function changeUsers(
  db: Database,
  app: string,
  changes: UserChange[],
  options: UserOptions = {},
): Promise<UserResult[]> {
  const rounds: Work[][] = [];
  const turns = new Map<string, number>();
  const works = changes.map((change) => {
    const owner = userKey(change.userId);
    const slot = userRecordSlot(db, app, owner);
    const work: Work = {
      change,
      owner,
      slot,
      packedAttributes: '',
      existed: false,
      wasNew: false,
      isErased: false,
      changed: false,
      leftAlone: undefined,
      error: undefined,
    };
    const turn = turns.get(change.userId) ?? 0;
    turns.set(change.userId, turn + 1);
    rounds[turn] ??= [];
    rounds[turn].push(work);
    return work;
  });
  if (!options.dryRun && changes.some(({ attributes }) => attributes)) await noteUsers(db, app);
  for (const round of rounds) await changeDistinct(db, app, round, options);
  return works.map(resultOf);
}

/** Deletes a user's attributes and devices, keeps the time under a hash of the id, and counts the devices. */
export async function deleteUser(db: Database, app: string, userId: string): Promise<number> {
  const owner = userKey(userId);
  const { key, field } = userRecordSlot(db, app, owner);
  const erased = packUser({ packedAttributes: '', userId: '', erasedAt: db.clock.now() });
  await new Transaction().add('SET', keys.hasErasures(app), 1).commit(db.redis, 'running-work');
  await new Transaction().add('HSET', key, field, erased).commit(db.redis, 'running-work');
  let deleted = 0;
  // A device whose token changes just now is missed by its old one, and found in the next round.
  await untilWritten('subscriber', async () => {
    const devices = await findOwned(db, app, owner);
    const changes = devices.map(
      ({ record: { platform, token } }): Change => ({ kind: 'erase', platform, token, owner }),
    );
    const gone = (await changeSubscribers(db, app, changes)).filter(({ outcome }) => outcome === 'deleted');
    deleted += gone.length;
    return gone.length === devices.length;
  });
  return deleted;
}
