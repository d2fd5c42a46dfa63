// The ids that a place uses. They start at 1, unless a restore has moved the lower ones to other shards, and jump
// past any that may have been given out in writes that were lost.
import type { Place } from '../../domain/audiences/selection.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import type { Connection } from '../redis/connect.ts';
import { script } from '../redis/script.ts';
import { numberPairs, Transaction } from '../redis/transaction.ts';
import { type IdRange, IdRuns } from './id-runs.ts';
import type { Location } from './indexes.ts';

/** In `moved`, stands for ids that this place never gave out. */
export const NOWHERE = '-';

/** The field of `jumps` that says how much of its shard's `doubtMs` a place has jumped for. */
export const JUMPED_MS = 'doubtMs';

/** No place gives out ids this fast. Twelve years in doubt still leave an id under 15 digits. */
const IDS_PER_MS = 250;
/** Ids are taken in batches, so a short span can have more than its share. */
const SLACK_MS = 1000;

const take = script<object, number>('take-ids', 'new-work');

/** A place's counter, from the highest id that has moved away up to the last one given. */
export interface IdCounter extends IdRange {
  jumps: IdRange[];
  jumpedMs: number;
}

export async function readIdCounter(redis: Connection, place: Place): Promise<IdCounter> {
  const read = new Transaction().add('GET', keys.lastId(place)).add('ZREVRANGE', keys.moved(place), 0, 0, 'WITHSCORES');
  read.add('HGETALL', keys.jumps(place));
  const [lastId, moved, fields] = (await read.replies(redis)) as [string | null, string[], string[]];
  const { [JUMPED_MS]: jumpedMs = 0, ...ends } = Object.fromEntries(numberPairs(fields));
  const jumps = Object.entries(ends).map(([from, to]) => ({ afterId: Number(from), lastId: to }));
  return { afterId: Number(moved[1] ?? 0), lastId: Number(lastId), jumps, jumpedMs };
}

export async function readIds(redis: Connection, place: Place): Promise<IdRuns> {
  const counter = await readIdCounter(redis, place);
  return IdRuns.around(counter, counter.jumps);
}

/** Gives a place's ids up to `maxId`. Jumps come only after the last id, so it reads again only for a higher one. */
export type IdReader = (maxId: number) => Promise<IdRuns>;

export function idReader(redis: Connection, place: Place): IdReader {
  let known = { ids: new IdRuns([]), upTo: 0 };
  return async (maxId) => {
    if (known.upTo < maxId) {
      const counter = await readIdCounter(redis, place);
      known = { ids: IdRuns.around(counter, counter.jumps), upTo: counter.lastId };
    }
    return known.ids.between(0, maxId);
  };
}

/** Walks the ids that a place has given out above `afterId`, up to `size` at a time. No step holds a jump. */
export async function* idSteps(db: Database, place: Place, size: number, afterId = 0): AsyncGenerator<IdRange> {
  yield* (await readIds(db.redis, place)).between(afterId).steps(size);
}

/** Where a subscriber is now, given an id that may be from before a restore. */
export async function followMoves(redis: Connection, location: Location): Promise<Location> {
  const [shard] = await redis.zrangebyscore(keys.moved(location), location.id, '+inf', 'LIMIT', 0, 1);
  return shard && shard !== NOWHERE ? followMoves(redis, { ...location, shard: Number(shard) }) : location;
}

/** Gives out `count` ids in a row, and returns the first. One whose write then fails is simply never used. */
export async function takeIds(db: Database, place: Place, count: number): Promise<number> {
  const call = { count, idsPerMs: IDS_PER_MS, slackMs: SLACK_MS, jumpedField: JUMPED_MS };
  return (await take(db.redis, [keys.master(place.shard), keys.lastId(place), keys.jumps(place)], call)) - count + 1;
}
