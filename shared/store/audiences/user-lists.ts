// The user ids of a filter are stored apart from the broadcast, so that only a scan reads them.
// A list has one owner, a story, a segment or a schedule: its id starts with the owner's, and it is deleted with that.
import { type Filter, partsOf } from '../../domain/audiences/audience.ts';
import type { Broadcast } from '../../domain/broadcasts/broadcast.ts';
import { filtersOf, type Sendable } from '../../domain/broadcasts/decision.ts';
import { invalidField } from '../../domain/common/errors.ts';
import { userKey } from '../../domain/readers/record.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { Transaction } from '../redis/transaction.ts';
import { userRecordSlot } from '../subscribers/attributes.ts';
import { findErased } from '../subscribers/erased.ts';
import { readSlots } from '../subscribers/indexes.ts';

export const IDS_PER_CALL = 4000;
const LISTS_PER_CALL = 500;

export const listsIn = (filter: Filter): string[] => partsOf(filter).flatMap(({ userList }) => userList?.id ?? []);

export function userListsOf(source: Sendable): string[] {
  return filtersOf(source).flatMap(({ userList }) => userList?.id ?? []);
}

export async function readUserList(db: Database, app: string, id: string): Promise<Set<string>> {
  const userIds = new Set<string>();
  let cursor = '0';
  do {
    const [next, found] = await db.redis.sscan(keys.userList(app, id), cursor, 'COUNT', IDS_PER_CALL);
    for (const userId of found) userIds.add(userId);
    cursor = next;
  } while (cursor !== '0');
  return userIds;
}

export async function isOnUserList(db: Database, app: string, id: string, userId: string): Promise<boolean> {
  return (await db.redis.sismember(keys.userList(app, id), userId)) === 1;
}

export async function assertUserList(db: Database, app: string, id: string): Promise<void> {
  if ((await db.redis.zscore(keys.userLists(app), id)) !== null) return;
  throw invalidField('userList', `app ${app} has no such list; it went with its broadcast or segment, so give userIds`);
}

/** Those of `userIds` who were erased and are not back. In an app that has erased nobody, it reads one key. */
export async function erasedAmong(db: Database, app: string, userIds: string[]): Promise<string[]> {
  if (!(await db.redis.exists(keys.hasErasures(app)))) return [];
  const erased: string[] = [];
  for (let start = 0; start < userIds.length; start += IDS_PER_CALL) {
    const some = userIds.slice(start, start + IDS_PER_CALL);
    const slots = some.map((userId) => userRecordSlot(db, app, userKey(userId)));
    erased.push(...(await findErased(db, app, some, await readSlots(db, slots))));
  }
  return erased;
}

function keepUserList(step: Transaction, app: string, id: string): void {
  step
    .add('PERSIST', keys.userList(app, id))
    .add('ZADD', keys.userLists(app), 0, id)
    .add('HDEL', keys.newUserLists(app), id);
}

function deleteUserList(step: Transaction, app: string, id: string): void {
  step.add('UNLINK', keys.userList(app, id)).add('ZREM', keys.userLists(app), id);
}

/** For an owner that named the lists `before`, and now names those `after`. */
export function replaceUserLists(step: Transaction, app: string, before: string[], after: string[]): void {
  for (const id of before) if (!after.includes(id)) deleteUserList(step, app, id);
  for (const id of after) keepUserList(step, app, id);
}

export function keepUserLists(step: Transaction, broadcast: Broadcast): void {
  for (const id of userListsOf(broadcast)) keepUserList(step, broadcast.app, id);
}

export async function deleteUserLists(db: Database, step: Transaction, { app, id: head }: Broadcast): Promise<void> {
  for (const id of await db.redis.zrangebylex(keys.userLists(app), `[${head}.`, `(${head}/`)) {
    deleteUserList(step, app, id);
  }
}

/**
 * Removes a user id from all an app's lists, and says how many had it. Call it once the erasure is on record, which
 * keeps the id out of later lists.
 */
export async function eraseFromUserLists(db: Database, app: string, userId: string): Promise<number> {
  let erased = 0;
  async function eraseFrom(ids: string[]): Promise<void> {
    const step = new Transaction();
    for (const id of ids) step.add('SREM', keys.userList(app, id), userId);
    for (const removed of await step.replies<number>(db.redis, 'running-work')) erased += removed;
  }
  // These come first, since a list moves from here to the others.
  await eraseFrom(await db.redis.hkeys(keys.newUserLists(app)));
  for (let from = '-'; ; ) {
    const ids = await db.redis.zrangebylex(keys.userLists(app), from, '+', 'LIMIT', 0, LISTS_PER_CALL);
    await eraseFrom(ids);
    if (ids.length < LISTS_PER_CALL) return erased;
    from = `(${ids.at(-1)}`;
  }
}
