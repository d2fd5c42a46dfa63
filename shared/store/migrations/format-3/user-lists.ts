// In format 2 a refused request left its lists of user ids for an hour, and a new list could bring back an erased id.
import { erasedAmong, readUserList } from '../../audiences/user-lists.ts';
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

export const userLists: MigrationStep = {
  name: 'lists of user ids',
  run: (db) =>
    db.walk(keys.userList('*', '*'), async (found) => {
      for (const key of found) await cleanList(db, key);
    }),
};
