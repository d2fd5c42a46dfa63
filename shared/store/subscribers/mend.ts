// A row is the truth. Its entries for its token and its user, and its user's attributes, can be on other shards. They are
// mended from it: for the rows that a note in the outbox names, and for all rows by the walk.
import type { Place } from '../../domain/audiences/selection.ts';
import { DAY_MS } from '../../domain/common/clock.ts';
import type { Database } from '../database.ts';
import { type HashTag, keys } from '../keys.ts';
import { UNCONFIRMED } from '../redis/faults.ts';
import { Transaction } from '../redis/transaction.ts';
import { type Change, changeSubscribers } from './change.ts';
import type { IdRange } from './id-runs.ts';
import type { Sequel } from './outbox.ts';
import { type PurgeRule, purgeAmong } from './purge.ts';
import { locateSignedIn } from './user-directory.ts';

/** Throws until the replicas have all that it has relied on, so that the note outlasts any failover that could undo it. */
export async function followNote(
  db: Database,
  app: string,
  { locations, record }: Sequel & { kind: 'mend' },
): Promise<void> {
  const confirm = db.beginChange();
  const touched = locations.map(({ shard }): HashTag => shard);
  const changes = locations.map((location): Change => ({ kind: 'mend', location, touched }));
  if (record) changes.push({ kind: 'mend', platform: record.platform, token: record.token, lost: record, touched });
  await changeSubscribers(db, app, changes);
  if (!(await confirm(touched))) throw UNCONFIRMED;
}

/** Mends the devices of users whose attributes have changed. */
export async function followAttributes(db: Database, app: string, owners: string[]): Promise<void> {
  const locations = (await locateSignedIn(db, app, owners)).flat();
  if (locations.length > 0) await followNote(db, app, { kind: 'mend', locations });
}

/** Mends the rows in a range of ids, and purges those that are due. Gives how many it purged. */
export async function tendRange(
  db: Database,
  place: Place,
  { afterId, lastId }: IdRange,
  rule: PurgeRule,
): Promise<number> {
  const changes = Array.from({ length: lastId - afterId }, (_unused, offset): Change => {
    return { kind: 'mend', location: { ...place, id: afterId + 1 + offset } };
  });
  const rows = (await changeSubscribers(db, place.app, changes)).filter((result) => 'record' in result);
  return purgeAmong(db, place.app, rows, rule);
}

/** The occasion of the last walk over all of an app's rows. */
export function readWalked(db: Database, app: string): Promise<string | null> {
  return db.redis.get(keys.walked(app));
}

export async function noteWalked(db: Database, app: string, occasion: string): Promise<void> {
  await new Transaction().add('SET', keys.walked(app), occasion, 'PX', DAY_MS).commit(db.redis, 'running-work');
}
