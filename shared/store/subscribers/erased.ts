// Keeps erased users out of imports. A file may be older than an erasure, so it is no sign that a user is back.
// Only a sign-in is, or a request that gives them attributes.
import type { Change } from '../../domain/readers/changes.ts';
import { USER_ID_BIT, userKey } from '../../domain/readers/record.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { isErasure, userRecordSlot } from './attributes.ts';
import { findByUsers } from './find.ts';
import { readSlots } from './indexes.ts';
import type { ChangeResult } from './plan.ts';

/** Those of `userIds` who were erased and are not back. `records` has each one's packed record. */
export async function findErased(
  db: Database,
  app: string,
  userIds: string[],
  records: (string | null)[],
): Promise<Set<string>> {
  const erased = userIds.filter((_userId, position) => isErasure(records[position] ?? null));
  const devices = erased.length > 0 ? await findByUsers(db, app, erased) : [];
  const hasSignedIn = (position: number): boolean =>
    devices[position]?.some(({ record }) => record.registeredFields & USER_ID_BIT) ?? false;
  return new Set(erased.filter((_userId, position) => !hasSignedIn(position)));
}

const importedUser = (change: Change): string => (change.kind === 'import' && change.fields.userId) || '';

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
    const userIds = changes.map(importedUser).filter(Boolean);
    const slots = userIds.map((userId) => userRecordSlot(db, app, userKey(userId)));
    const erased = await findErased(db, app, userIds, await readSlots(db, slots));
    const isKept = (change: Change): boolean => !erased.has(importedUser(change));
    const results = (await apply(changes.filter(isKept))).reverse();
    return changes.map((change) => (isKept(change) ? (results.pop() as ChangeResult) : { outcome: 'erased' }));
  };
}
