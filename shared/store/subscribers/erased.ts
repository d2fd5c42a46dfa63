// Keeps erased users out of imports. A file may be older than an erasure, so it is no sign that a user is back.
// Only a sign-in is, even if they have signed out again, or a request that gives them attributes.
import { ownerOf, USER_ID_BIT, userKey } from '../../domain/readers/record.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { isErasure, userRecordSlot } from './attributes.ts';
import type { Change, ChangeResult } from './change.ts';
import { findByOwners } from './find.ts';
import { readSlots } from './indexes.ts';

/** For each `userKey`, whether they were erased and are not back. `records` has each one's packed record. */
async function areErased(
  db: Database,
  app: string,
  ownerAt: (position: number) => string,
  records: (string | null)[],
): Promise<boolean[]> {
  const erased = records.map(isErasure);
  const positions = [...erased.keys()].filter((position) => erased[position]);
  const devices = positions.length > 0 ? await findByOwners(db, app, positions.map(ownerAt)) : [];
  devices.forEach((theirs, turn) => {
    erased[positions[turn] as number] = !theirs.some(({ record }) => record.registeredFields & USER_ID_BIT);
  });
  return erased;
}

/** Those of `userIds` who were erased and are not back. `records` has each one's packed record. */
export async function findErased(
  db: Database,
  app: string,
  userIds: string[],
  records: (string | null)[],
): Promise<Set<string>> {
  const erased = await areErased(db, app, (position) => userKey(userIds[position] as string), records);
  return new Set(userIds.filter((_userId, position) => erased[position]));
}

/** The `userKey` of the user whom an imported device has, or last had. */
function importedOwner(change: Change): string | undefined {
  if (change.kind !== 'import') return undefined;
  return ownerOf({ userId: change.fields.userId ?? undefined, formerUser: change.fields.formerUser ?? undefined });
}

type Apply = (changes: Change[]) => Promise<ChangeResult[]>;

/**
 * For one import of devices. It applies the changes that name no erased user, and the others count as `erased`.
 * In an app that has erased nobody, it reads one key once.
 */
export function skippingErased(
  db: Database,
  app: string,
): (changes: Change[], apply: Apply) => Promise<ChangeResult[]> {
  let hasErasures: Promise<number> | undefined;
  return async (changes, apply) => {
    hasErasures ??= db.redis.exists(keys.hasErasures(app));
    if (!(await hasErasures)) return apply(changes);
    const owners = changes.flatMap((change) => importedOwner(change) ?? []);
    const slots = owners.map((owner) => userRecordSlot(db, app, owner));
    const flags = await areErased(db, app, (position) => owners[position] as string, await readSlots(db, slots));
    const erased = new Set<string | undefined>(owners.filter((_owner, position) => flags[position]));
    const isKept = (change: Change): boolean => erased.size === 0 || !erased.has(importedOwner(change));
    const results = (await apply(changes.filter(isKept))).reverse();
    return changes.map((change) => (isKept(change) ? (results.pop() as ChangeResult) : { outcome: 'erased' }));
  };
}
