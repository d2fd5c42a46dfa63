// The user ids of a filter are stored apart from the broadcast, so that only a scan reads them.
// A list has one owner, a story, a segment or a schedule: its id starts with the owner's, and it is deleted with that.
import { type Filter, partsOf, withChildren } from '../../domain/audiences/audience.ts';
import type { Broadcast } from '../../domain/broadcasts/broadcast.ts';
import { filtersOf, type Source, withFilters } from '../../domain/broadcasts/decision.ts';
import { HOUR_MS } from '../../domain/common/clock.ts';
import { randomId } from '../../domain/common/digest.ts';
import { invalidField } from '../../domain/common/errors.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { Transaction } from '../redis/transaction.ts';

const IDS_PER_CALL = 4000;
const LISTS_PER_CALL = 500;

export const listsIn = (filter: Filter): string[] => partsOf(filter).flatMap(({ userList }) => userList?.id ?? []);

export function userListsOf(source: Source): string[] {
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

/** Stores the user ids of a filter, at any depth, as lists of the owner `head`. Another owner's lists are copied. */
export async function filterApart(
  db: Database,
  app: string,
  head: string,
  whole: Filter,
  name: () => string = randomId,
): Promise<Filter> {
  const filter = await withChildren(whole, (child) => filterApart(db, app, head, child));
  const { userIds: given, userList, ...rest } = filter;
  if (!given && (!userList || userList.id.startsWith(`${head}.`))) return filter;
  const listed = userList && (await readUserList(db, app, userList.id));
  // A list that was deleted meanwhile reads as empty, and under `not` that would be everyone.
  if (userList) await assertUserList(db, app, userList.id);
  const userIds = [...new Set(given?.filter((userId) => listed?.has(userId) ?? true) ?? listed)];
  const id = `${head}.${name()}`;
  for (let start = 0; start < userIds.length; start += IDS_PER_CALL) {
    // It expires unless its owner is stored too.
    await new Transaction()
      .add('SADD', keys.userList(app, id), ...userIds.slice(start, start + IDS_PER_CALL))
      .add('PEXPIRE', keys.userList(app, id), HOUR_MS)
      .commit(db.redis, 'new-work');
  }
  return { ...rest, userList: { id, count: userIds.length } };
}

/** Stores the user ids of a source as lists of the story `head`, and gives the source that names those lists. */
export function withUserLists<Item extends Source>(
  db: Database,
  app: string,
  head: string,
  source: Item,
  nameAt: (position: number) => string = randomId,
): Promise<Item> {
  return withFilters(source, (filter, position) => filterApart(db, app, head, filter, () => nameAt(position)));
}

function keepUserList(step: Transaction, app: string, id: string): void {
  step.add('PERSIST', keys.userList(app, id)).add('ZADD', keys.userLists(app), 0, id);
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

/** Removes a user id from the lists of all an app's broadcasts and segments, and says how many had it. */
export async function eraseFromUserLists(db: Database, app: string, userId: string): Promise<number> {
  let erased = 0;
  for (let from = '-'; ; ) {
    const ids = await db.redis.zrangebylex(keys.userLists(app), from, '+', 'LIMIT', 0, LISTS_PER_CALL);
    const step = new Transaction();
    for (const id of ids) step.add('SREM', keys.userList(app, id), userId);
    for (const removed of await step.replies<number>(db.redis, 'running-work')) erased += removed;
    if (ids.length < LISTS_PER_CALL) return erased;
    from = `(${ids.at(-1)}`;
  }
}
