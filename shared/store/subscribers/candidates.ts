// The range scan: the next subscribers after an id who may be in an audience, by the cheapest index.
import type { Filter } from '../../domain/audiences/audience.ts';
import { leadsOf } from '../../domain/audiences/narrowing.ts';
import { type Place, type Selection, testIdsIn } from '../../domain/audiences/selection.ts';
import { Profile } from '../../domain/packed/rows.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { Transaction } from '../redis/transaction.ts';
import type { IdReader } from './id-ranges.ts';
import type { IdRange } from './id-runs.ts';
import { locateUsers, TOPIC_CHUNK_IDS } from './indexes.ts';
import { PAGE_IDS, pageOf, readProfilePages, readRows } from './pages.ts';
import { BLOCK_PAGES, pageFinder } from './tag-index.ts';

const FIRST_STEP_PAGES = 8;
const MAX_STEP_PAGES = 64;
const CHUNKS_PER_READ = 16;
const MAX_CHUNK_READS = 16;
const IDS_PER_STEP = 2000;

export interface Stretch {
  /** In order of id. */
  profiles: Profile[];
  /** Everyone up to this id has now been covered. It reaches `maxId` at the end. */
  lastId: number;
}

/** `scan(1000, 9000)` may give three rows and a `lastId` of 5000. The next step then asks for `scan(5000, 9000)`. */
export type Scan = (afterId: number, maxId: number) => Promise<Stretch>;

/** Like a scan, but it reads only an index. */
type Finder = (afterId: number, maxId: number) => Promise<{ ids: number[]; lastId: number }>;

async function readStretch(db: Database, place: Place, ids: number[], lastId: number): Promise<Stretch> {
  const [rows = []] = await readRows(db.redis, place, ids, ['profiles']);
  return { profiles: rows.filter((row) => row !== undefined).map((row) => new Profile(row)), lastId };
}

function scanPages(db: Database, place: Place, filter: Filter, idsUpTo: IdReader): Scan {
  const pagesIn = pageFinder(db.redis, place, filter);
  return async (afterId, maxId) => {
    const all = await idsUpTo(maxId);
    let left = all.between(afterId);
    // The first steps are short, so that the first push leaves early.
    const pagesDone = pageOf(all.size - left.size + 1);
    const wanted = Math.min(MAX_STEP_PAGES, FIRST_STEP_PAGES * (1 + Math.floor(pagesDone / (4 * FIRST_STEP_PAGES))));
    const pages: number[] = [];
    for (let reads = 0; reads < MAX_CHUNK_READS && left.size > 0 && pages.length < wanted; reads++) {
      const [run] = left.runs as [IdRange];
      const [first, last] = [pageOf(run.afterId + 1), pageOf(run.lastId)];
      const block = Math.floor(first / BLOCK_PAGES);
      const found = (await pagesIn(block)).filter((page) => page >= first && page <= last);
      pages.push(...found.splice(0, wanted - pages.length));
      const next = found[0] ?? Math.min(last + 1, (block + 1) * BLOCK_PAGES);
      left = left.between(next * PAGE_IDS - 1);
    }
    const lastId = Math.min(maxId, left.at(0) - 1);
    const rows = await readProfilePages(db.redis, place, pages, afterId, lastId);
    return { profiles: rows.map((row) => new Profile(row)), lastId };
  };
}

function findUsers(db: Database, place: Place, readUserIds: () => Promise<Iterable<string>>): Finder {
  let all: number[] | undefined;
  return async (afterId, maxId) => {
    all ??= [
      ...new Set(
        (await locateUsers(db, place.app, place.shard, [...(await readUserIds())]))
          .flat()
          .filter(({ platform }) => platform === place.platform)
          .map(({ id }) => id),
      ),
    ].sort((first, second) => first - second);
    const left = all.filter((id) => id > afterId && id <= maxId);
    const ids = left.slice(0, IDS_PER_STEP);
    return { ids, lastId: left.length > ids.length ? (ids.at(-1) as number) : maxId };
  };
}

function findFollowers(db: Database, place: Place, topics: string[]): Finder {
  /** The members of the next few chunks that have any, and the last id that those chunks cover. */
  async function readChunks(afterId: number): Promise<{ members: string[]; lastId: number }> {
    const listing = new Transaction();
    const firstChunk = Math.floor((afterId + 1) / TOPIC_CHUNK_IDS);
    for (const topic of topics) {
      listing.add('ZRANGEBYSCORE', keys.topicChunks(place, topic), firstChunk, '+inf', 'LIMIT', 0, CHUNKS_PER_READ);
    }
    const listed = (await listing.replies<string[]>(db.redis)).map((chunks) => chunks.map(Number));
    const lastChunk =
      [...new Set(listed.flat())].sort((first, second) => first - second)[CHUNKS_PER_READ - 1] ?? Infinity;
    const reading = new Transaction();
    topics.forEach((topic, position) => {
      for (const chunk of listed[position] ?? []) {
        if (chunk <= lastChunk) reading.add('SMEMBERS', keys.topicMembers(place, topic, chunk));
      }
    });
    return {
      members: (await reading.replies<string[]>(db.redis)).flat(),
      lastId: (lastChunk + 1) * TOPIC_CHUNK_IDS - 1,
    };
  }

  return async (afterId, maxId) => {
    const ids = new Set<number>();
    let lastId = afterId;
    for (let reads = 0; reads < MAX_CHUNK_READS && lastId < maxId && ids.size < IDS_PER_STEP; reads++) {
      const chunks = await readChunks(lastId);
      for (const id of chunks.members.map(Number)) if (id > afterId && id <= maxId) ids.add(id);
      lastId = Math.min(maxId, chunks.lastId);
    }
    return { ids: [...ids], lastId };
  };
}

/** The caller still applies the filter: an index only narrows down who is read. */
export function candidatesOf(
  db: Database,
  place: Place,
  audience: Selection,
  readList: (id: string) => Promise<Set<string>>,
  idsUpTo: IdReader,
): Scan {
  // A test send knows its devices, so it is as quick in a large app as in a small one.
  const testIds = testIdsIn(audience, place);
  if (testIds) return (_afterId, maxId) => readStretch(db, place, testIds, maxId);
  const leads = leadsOf(audience.filter);
  if (!leads) return scanPages(db, place, audience.filter, idsUpTo);
  const { topics, userIds, lists } = leads;
  async function readUserIds(): Promise<string[]> {
    const listed = await Promise.all(lists.map(({ id }) => readList(id)));
    return userIds.concat(...listed.map((list) => [...list]));
  }
  const finders = [
    ...(topics.length > 0 ? [findFollowers(db, place, topics)] : []),
    ...(userIds.length + lists.length > 0 ? [findUsers(db, place, readUserIds)] : []),
  ];
  return async (afterId, maxId) => {
    const found = await Promise.all(finders.map((find) => find(afterId, maxId)));
    const lastId = Math.min(...found.map((one) => one.lastId));
    const sorted = Array.from(Float64Array.from(found.flatMap(({ ids }) => ids)).sort());
    const ids = sorted.filter((id, position) => id <= lastId && id !== sorted[position - 1]);
    return readStretch(db, place, ids, lastId);
  };
}
