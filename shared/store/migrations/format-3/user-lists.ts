// In format 2 a refused request left its lists of user ids for an hour, and a new list could bring back an erased id.
// A list had just one owner, whose name began its id.
import { erasedAmong, keepStoryLists, readUserList, replaceUserLists } from '../../audiences/user-lists.ts';
import type { Database } from '../../database.ts';
import { keys } from '../../keys.ts';
import { Transaction } from '../../redis/transaction.ts';
import type { MigrationStep } from '../step.ts';

async function cleanList(db: Database, key: string): Promise<void> {
  const [, , , app = '', id = ''] = key.split(':');
  const step = new Transaction();
  if ((await db.redis.zscore(keys.userLists(app), id)) === null) step.add('UNLINK', key);
  else if (await db.redis.exists(keys.hasErasures(app))) {
    const userIds = [...(await readUserList(db, app, id))];
    for (const userId of await erasedAmong(db, app, userIds)) step.collect('SREM', key, userId);
  }
  await step.commit(db.redis, 'running-work');
}

/** This goes by the app's index, because a list that erasure has emptied has no key. */
async function noteOwners(db: Database, key: string): Promise<void> {
  const app = key.split(':')[3] ?? '';
  // Lists that are stored with their owners have a hash for a score.
  for (const id of await db.redis.zrangebyscore(key, 0, 0)) {
    if (await db.redis.exists(keys.userListOwners(app, id))) continue;
    const [owner = ''] = id.split('.');
    const step = new Transaction();
    if (/^(segment|schedule|draft)-/.test(owner)) replaceUserLists(step, app, owner, [], [id]);
    else keepStoryLists(step, app, owner, [id]);
    await step.commit(db.redis, 'running-work');
  }
}

export const userLists: MigrationStep = {
  name: 'lists of user ids',
  async run(db) {
    await db.walk(keys.userList('*', '*'), async (found) => {
      for (const key of found) await cleanList(db, key);
    });
    await db.walk(keys.userLists('*'), async (found) => {
      for (const key of found) await noteOwners(db, key);
    });
  },
};
