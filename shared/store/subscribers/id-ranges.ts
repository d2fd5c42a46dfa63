// The ids that a place uses. They start at 1, unless a restore has moved the lower ones to other shards.
import type { Place } from '../../domain/audiences/selection.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import type { Connection } from '../redis/connect.ts';
import { Transaction } from '../redis/transaction.ts';
import type { Location } from './indexes.ts';

/** The ids above `afterId`, up to `lastId`. */
export interface IdRange {
  afterId: number;
  lastId: number;
}

/** In `moved`, stands for ids that this place never gave out. */
export const NOWHERE = '-';

export async function readIdRange(redis: Connection, place: Place): Promise<IdRange> {
  const read = new Transaction().add('GET', keys.lastId(place)).add('ZREVRANGE', keys.moved(place), 0, 0, 'WITHSCORES');
  const [lastId, moved] = (await read.replies(redis)) as [string | null, string[]];
  return { afterId: Number(moved[1] ?? 0), lastId: Number(lastId) };
}

/** Where a subscriber is now, given an id that may be from before a restore. */
export async function followMoves(redis: Connection, location: Location): Promise<Location> {
  const [shard] = await redis.zrangebyscore(keys.moved(location), location.id, '+inf', 'LIMIT', 0, 1);
  return shard && shard !== NOWHERE ? followMoves(redis, { ...location, shard: Number(shard) }) : location;
}

/** Gives out `count` ids in a row, and returns the first. One whose write then fails is simply never used. */
export async function takeIds(db: Database, place: Place, count: number): Promise<number> {
  return (await db.redis.incrby(keys.lastId(place), count)) - count + 1;
}
