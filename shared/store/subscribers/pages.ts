// Reads rows from the page-sized hashes that hold them. Where a page has many, it uses plain commands, since passing
// each row through Lua would triple Redis's work.
import type { Place } from '../../domain/audiences/selection.ts';
import { Profile, type Rows, rowId } from '../../domain/packed/rows.ts';
import { keys } from '../keys.ts';
import type { Connection } from '../redis/connect.ts';
import { inOneWrite } from '../redis/pipelined.ts';
import { readEach } from '../redis/read-each.ts';

/** Under the 128 fields up to which Redis packs a hash into one block, which is smaller and far quicker to read. */
export const PAGE_IDS = 125;
/** Naming ids costs Redis a search for each, so a page is read whole if few of its rows would be read in vain. */
const WHOLE_PAGE_FROM = 110;
/** With fewer ids a page than this, a command for each page costs this process more than one script costs Redis. */
const COMMANDS_FROM = 4;

export type RowKind = 'profiles' | 'addresses';

export function pageOf(id: number): number {
  return Math.floor(id / PAGE_IDS);
}

/** The ids of these pages in (afterId, lastId]. */
export function idsInPages(pages: number[], afterId: number, lastId: number): number[] {
  const ids: number[] = [];
  for (const page of pages) {
    const last = Math.min(lastId, (page + 1) * PAGE_IDS - 1);
    for (let id = Math.max(afterId + 1, page * PAGE_IDS); id <= last; id++) ids.push(id);
  }
  return ids;
}

function inIdOrder(rows: (string | null)[]): (string | undefined)[] {
  const slots = new Array<string | undefined>(PAGE_IDS);
  for (const row of rows) if (row) slots[rowId(row) % PAGE_IDS] = row;
  return slots;
}

/** The profile rows of these pages with ids in (afterId, lastId], in order. */
export async function readProfilePages(
  redis: Connection,
  place: Place,
  pages: number[],
  afterId: number,
  lastId: number,
): Promise<string[]> {
  const found: string[] = [];
  const reads = inOneWrite(redis, () => pages.map((page) => redis.hvals(keys.profiles(place, page))));
  (await Promise.all(reads)).forEach((rows, position) => {
    let id = (pages[position] as number) * PAGE_IDS;
    for (const row of inIdOrder(rows)) {
      if (row && id > afterId && id <= lastId) found.push(row);
      id++;
    }
  });
  return found;
}

async function readScattered(
  redis: Connection,
  place: Place,
  ids: number[],
  kinds: RowKind[],
): Promise<(string | undefined)[][]> {
  const pages: string[] = [];
  const fields: string[] = [];
  for (const kind of kinds) {
    for (const id of ids) {
      pages.push(keys[kind](place, pageOf(id)));
      fields.push(String(id % PAGE_IDS));
    }
  }
  const rows = (await readEach(redis, 'HGET', pages, fields)).map((row) => row || undefined);
  return kinds.map(() => rows.splice(0, ids.length));
}

/** For each kind, the row of each id, or undefined where the subscriber is gone. */
export async function readRows(
  redis: Connection,
  place: Place,
  ids: number[],
  kinds: RowKind[],
): Promise<(string | undefined)[][]> {
  const positionsByPage = new Map<number, number[]>();
  ids.forEach((id, position) => {
    const positions = positionsByPage.get(pageOf(id));
    if (positions) positions.push(position);
    else positionsByPage.set(pageOf(id), [position]);
  });
  if (ids.length < COMMANDS_FROM * positionsByPage.size) return readScattered(redis, place, ids, kinds);
  const read = (key: string, positions: number[]): Promise<(string | null)[]> =>
    positions.length >= WHOLE_PAGE_FROM
      ? redis.hvals(key)
      : redis.hmget(key, ...positions.map((position) => String((ids[position] as number) % PAGE_IDS)));
  const reads = inOneWrite(redis, () =>
    kinds.flatMap((kind) => [...positionsByPage].map(([page, positions]) => read(keys[kind](place, page), positions))),
  );
  const replies = (await Promise.all(reads)).values();
  return kinds.map(() => {
    const found = new Array<string | undefined>(ids.length);
    for (const positions of positionsByPage.values()) {
      const rows = replies.next().value ?? [];
      const page = positions.length >= WHOLE_PAGE_FROM && inIdOrder(rows);
      positions.forEach((position, index) => {
        found[position] = page ? page[(ids[position] as number) % PAGE_IDS] : (rows[index] ?? undefined);
      });
    }
    return found;
  });
}

/** The profiles of those ids that have one. */
export async function readProfiles(redis: Connection, place: Place, ids: number[]): Promise<Profile[]> {
  const [rows = []] = await readRows(redis, place, ids, ['profiles']);
  return rows.filter((row) => row !== undefined).map((row) => new Profile(row));
}

/** Both rows of each id. */
export async function readBothRows(redis: Connection, place: Place, ids: number[]): Promise<(Rows | undefined)[]> {
  const [profiles = [], addresses = []] = await readRows(redis, place, ids, ['profiles', 'addresses']);
  return ids.map((_id, position) => {
    const profile = profiles[position];
    const address = addresses[position];
    return profile && address ? { profile, address } : undefined;
  });
}
