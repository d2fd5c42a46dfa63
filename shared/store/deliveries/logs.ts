// The marks as a lane has written them. `marks.ts` adds what they cannot know.
import { chunkOf } from '../../domain/packed/id-sets.ts';
import { decodeMark, decodeMarks, type MarkOf, NO_MARK } from '../../domain/packed/marks.ts';
import type { Database } from '../database.ts';
import { keys, type Lane } from '../keys.ts';

export async function readLog(db: Database, lane: Lane, chunk: number): Promise<string> {
  return (await db.redis.get(keys.marks(lane, chunk))) ?? '';
}

/** The result answers for `ids`. */
export async function readLoggedMarks(db: Database, lane: Lane, ids: number[]): Promise<MarkOf> {
  const reads = [...new Set(ids.map(chunkOf))].map(async (chunk): Promise<[number, MarkOf]> => {
    const log = await readLog(db, lane, chunk);
    return [chunk, ids.length === 1 ? (id) => decodeMark(log, id) : decodeMarks(log)];
  });
  const chunks = new Map(await Promise.all(reads));
  return (id) => chunks.get(chunkOf(id))?.(id) ?? NO_MARK;
}
