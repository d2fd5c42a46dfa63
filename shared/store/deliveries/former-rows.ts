// A change of platform or a merge gives a device another id, and its marks stay under the old one. So the new row
// lists the rows that it has taken over from.
import type { Place } from '../../domain/audiences/selection.ts';
import { DAY_MS } from '../../domain/common/clock.ts';
import { chunkOf } from '../../domain/packed/id-sets.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { Transaction } from '../redis/transaction.ts';
import { type Location, subscriberId } from '../subscribers/indexes.ts';
import { carryUsage } from './carry.ts';

/** Far longer than anyone corrects a push. */
const KEEP_MS = 90 * DAY_MS;
/** A device key can change a token as often as it likes, and each former row costs every follow-up a read. */
const MAX_FORMER_ROWS = 20;

const keyOf = (location: Location): string => keys.formerRows(location, chunkOf(location.id));

/** Gives one row what others have been sent. Safe to repeat. */
export async function takeOver(db: Database, successor: Location, rows: Location[]): Promise<void> {
  const [lists] = await Promise.all([
    Promise.all([successor, ...rows].map((row) => db.redis.hget(keyOf(row), String(row.id)))),
    ...rows.map((row) => carryUsage(db, row, successor)),
  ]);
  const all = [...lists.flatMap((list): Location[] => JSON.parse(list ?? '[]')), ...rows];
  const former = new Map(all.map((row) => [subscriberId(row), row]));
  await new Transaction()
    .add('HSET', keyOf(successor), successor.id, JSON.stringify([...former.values()].slice(-MAX_FORMER_ROWS)))
    .add('PEXPIRE', keyOf(successor), KEEP_MS)
    .commit(db.redis, 'running-work');
}

/** The former rows of those of `ids` who have any. */
export async function readFormerRows(db: Database, place: Place, ids: number[]): Promise<Map<number, Location[]>> {
  const chunks = [...new Set(ids.map(chunkOf))];
  const hashes = await Promise.all(chunks.map((chunk) => db.redis.hgetall(keys.formerRows(place, chunk))));
  const lists = new Map(hashes.flatMap((hash) => Object.entries(hash)).map(([id, list]) => [Number(id), list]));
  const moved = lists.size > 0 ? ids.filter((id) => lists.has(id)) : [];
  return new Map(moved.map((id) => [id, JSON.parse(lists.get(id) as string)]));
}
