// Erases a user. What is theirs lies on many slots, so an erasure that is not confirmed everywhere leaves a note on
// their shards, and a worker erases again what a failover has brought back.
import { ownerOf, type SubscriberRecord, userKey } from '../../domain/readers/record.ts';
import { eraseFromUserLists } from '../audiences/user-lists.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { erasePushes } from '../personal/erase-pushes.ts';
import { UNCONFIRMED } from '../redis/faults.ts';
import { Transaction } from '../redis/transaction.ts';
import { noteUsers, packUser, readUsers, userRecordSlot } from './attributes.ts';
import { type Change, changeSubscribers } from './change.ts';
import { eraseFromEvents } from './erase-events.ts';
import { findOwned, type Stored } from './find.ts';
import { subscriberId } from './indexes.ts';
import { addStandby, addToOutbox, type Sequel } from './outbox.ts';

type Erasure = Sequel & { kind: 'erasure' };

/** How long a request has to finish an erasure, before a worker does. */
const STANDBY_MS = 10_000;

/** Keeps only the time, under a hash of the id. */
async function eraseRecord(
  db: Database,
  app: string,
  { userId, at }: Erasure,
  step = new Transaction(),
): Promise<void> {
  const { key, field } = userRecordSlot(db, app, userKey(userId));
  const erased = packUser({ packedAttributes: '', userId: '', erasedAt: at });
  await step.changeTable('HSET', key, field, erased).commit(db.redis, 'running-work');
}

/** Counts the devices. */
async function eraseRest(db: Database, app: string, userId: string, devices: Stored[]): Promise<number> {
  const owner = userKey(userId);
  const locations = devices.map(({ location }) => location);
  await Promise.all([
    noteUsers(db, app),
    new Transaction().add('SET', keys.hasErasures(app), 1).commit(db.redis, 'running-work'),
  ]);
  // The pushes go first: once the devices are gone, a repeat could not find those that were sent to their tokens.
  await erasePushes(db, app, userId, locations);
  const only = (record: SubscriberRecord): boolean => ownerOf(record) === owner;
  const changes = locations.map((location): Change => ({ kind: 'delete', location, only }));
  const results = await changeSubscribers(db, app, changes);
  // From here on they count as erased, so a list that is saved meanwhile leaves them out by itself.
  await eraseFromUserLists(db, app, userId);
  await eraseFromEvents(db, app, userId);
  return results.filter(({ outcome }) => outcome === 'deleted').length;
}

/** Erases all that is the user's, and counts their devices. A hash of each token stays, so that no import brings it back. */
export async function eraseUser(db: Database, app: string, userId: string): Promise<number> {
  const confirm = db.beginChange();
  const owner = userKey(userId);
  const erasure: Erasure = { kind: 'erasure', userId, at: db.clock.now(), devices: [] };
  const firstStep = new Transaction();
  const userShard = userRecordSlot(db, app, owner).shard;
  // A failover can keep the first step and lose all that follows, later notes included, so that step has a note in it.
  const standDown = addStandby(firstStep, app, userShard, erasure, erasure.at + STANDBY_MS);
  const shards = new Set([userShard]);
  const leaveNote = (shard: number): Promise<boolean> =>
    addToOutbox(shard === userShard ? standDown : new Transaction(), app, shard, erasure).commit(
      db.redis,
      'running-work',
    );
  const leaveNotes = (): Promise<unknown> => Promise.allSettled([...shards].map(leaveNote));
  try {
    await eraseRecord(db, app, erasure, firstStep);
    let erased = 0;
    let found = await findOwned(db, app, owner);
    // A device that moves to another row just now is found in a second look.
    for (let looks = 0; looks < 2 && (looks === 0 || found.length > 0); looks++) {
      for (const { location } of found) {
        shards.add(location.shard);
        erasure.devices.push(subscriberId(location));
      }
      erased += await eraseRest(db, app, userId, found);
      found = await findOwned(db, app, owner);
    }
    // The request waits for the replicas itself, so this does not make it wait twice.
    void confirm()
      .then((isConfirmed) => (isConfirmed ? standDown.commit(db.redis, 'running-work') : leaveNotes()))
      .catch(() => {});
    return erased;
  } catch (error) {
    void leaveNotes();
    throw error;
  }
}

/** Throws until the replicas have it all. If the user is back, their new devices and attributes stay. */
export async function followErasure(db: Database, app: string, erasure: Erasure): Promise<void> {
  const { userId, at, devices } = erasure;
  const confirm = db.beginChange();
  const owner = userKey(userId);
  const [user] = await readUsers(db, app, [owner]);
  const erasedAt = user?.erasedAt ?? 0;
  if (erasedAt < at) await eraseRecord(db, app, erasure);
  // A later erasure of theirs has notes of its own.
  if (erasedAt <= at) {
    const isOlder = ({ location, record }: Stored): boolean =>
      devices.includes(subscriberId(location)) || (record.signedInAt || record.registeredAt) <= at;
    await eraseRest(db, app, userId, (await findOwned(db, app, owner)).filter(isOlder));
  }
  if (!(await confirm())) throw UNCONFIRMED;
}
