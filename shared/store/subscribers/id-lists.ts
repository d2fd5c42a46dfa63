// Who follows each topic, who is in each zone, who is active, and who was seen on each recent day. A list has a string
// for each chunk of ids in which it has members, written by `id-lists.lua` in the step that changes their rows.
import type { Place } from '../../domain/audiences/selection.ts';
import { DAY_MS } from '../../domain/common/clock.ts';
import { memo } from '../../domain/common/memo.ts';
import { unpackClock } from '../../domain/packed/clock-column.ts';
import { type Profile, unpackTopics } from '../../domain/packed/rows.ts';
import { ACTIVE } from '../../domain/readers/record.ts';
import { keys } from '../keys.ts';
import type { Connection } from '../redis/connect.ts';
import type { Transaction } from '../redis/transaction.ts';

/** A whole number of pages. An offset fits two bytes, and the highest two bytes are left to mark a hole. */
export const LIST_CHUNK_IDS = 64_000;
const BITMAP_BYTES = LIST_CHUNK_IDS / 8;

/** The name of the list of those who have given no zone. */
export const NO_ZONE = '';

/** Readers who were seen within so many days are the likeliest to look, and go first. */
export const RECENT_DAYS = 7;

/** `active` has a list for each of `Profile.provider`. Nobody leaves a day's list of `seen`, which expires instead. */
export type ListKind = 'topics' | 'zones' | 'active' | 'seen';

export function listChunkOf(id: number): number {
  return Math.floor(id / LIST_CHUNK_IDS);
}

/** Some of the ids of one chunk. */
export class Members {
  private readonly bits = new Uint8Array(BITMAP_BYTES);
  private readonly firstId: number;

  constructor(chunk: number) {
    this.firstId = chunk * LIST_CHUNK_IDS;
  }

  private addOffset(offset: number): void {
    (this.bits[offset >> 3] as number) |= 128 >> (offset & 7);
  }

  addId(id: number): void {
    this.addOffset(id - this.firstId);
  }

  has(id: number): boolean {
    const offset = id - this.firstId;
    return ((this.bits[offset >> 3] as number) & (128 >> (offset & 7))) !== 0;
  }

  addStored(value: Buffer): void {
    const start = value.length >= BITMAP_BYTES ? BITMAP_BYTES : 0;
    for (let at = 0; at < start; at++) (this.bits[at] as number) |= value[at] as number;
    for (let at = start; at < value.length; at += 2) {
      const offset = value.readUInt16BE(at);
      if (offset < LIST_CHUNK_IDS) this.addOffset(offset);
    }
  }

  keepOnly(others: Members): this {
    for (let at = 0; at < BITMAP_BYTES; at++) (this.bits[at] as number) &= others.bits[at] as number;
    return this;
  }

  /** Calls `visit` with each id above `afterId`, in order, until it returns false. */
  each(afterId: number, visit: (id: number) => boolean): void {
    for (let at = Math.max(0, afterId - this.firstId) >> 3; at < BITMAP_BYTES; at++) {
      const byte = this.bits[at] as number;
      for (let bit = 0; byte && bit < 8; bit++) {
        const id = this.firstId + at * 8 + bit;
        if (byte & (128 >> bit) && id > afterId && !visit(id)) return;
      }
    }
  }
}

/** For each chunk, those who are in any of the named lists, or undefined if nobody is. */
export async function readMembers(
  redis: Connection,
  place: Place,
  kind: ListKind,
  names: string[],
  chunks: number[],
): Promise<(Members | undefined)[]> {
  const wanted = chunks.flatMap((chunk) => names.map((name) => keys.idList(place, kind, chunk, name)));
  const values = wanted.length > 0 ? await redis.mgetBuffer(wanted) : [];
  return chunks.map((chunk, position) => {
    const stored = values.slice(position * names.length, (position + 1) * names.length).filter((value) => !!value);
    const members = stored.length > 0 ? new Members(chunk) : undefined;
    for (const value of stored) members?.addStored(value);
    return members;
  });
}

export interface Sorted {
  /** The active who were seen lately, and the other active. */
  recent: number[];
  others: number[];
  /** They are inactive, gone, or with another provider. */
  unlisted: number[];
}

/** Sorts ids, which are in order, without reading their rows. */
export async function sortByLists(
  redis: Connection,
  place: Place,
  ids: number[],
  providers: string[],
  today: number,
): Promise<Sorted> {
  const chunks = [...new Set(ids.map(listChunkOf))];
  const days = Array.from({ length: RECENT_DAYS + 1 }, (_unused, back) => String(today - back));
  const [active, seen] = await Promise.all([
    readMembers(redis, place, 'active', providers, chunks),
    readMembers(redis, place, 'seen', days, chunks),
  ]);
  const sorted: Sorted = { recent: [], others: [], unlisted: [] };
  let at = 0;
  for (const id of ids) {
    if (chunks[at] !== listChunkOf(id)) at++;
    (!active[at]?.has(id) ? sorted.unlisted : seen[at]?.has(id) ? sorted.recent : sorted.others).push(id);
  }
  return sorted;
}

function missingFrom(names: string[], others: string[]): string[] {
  if (names.length === 0 || others.length === 0) return names;
  const present = new Set(others);
  return names.filter((name) => !present.has(name));
}

const zoneIn = ({ clock }: Profile): string => unpackClock(clock).timezone ?? NO_ZONE;

const activeIn = (row?: Profile): string | undefined => (row?.state === ACTIVE ? (row.provider ?? '') : undefined);

/** By the name of a list. */
type Offsets = Map<string, number[]>;
type Moves = Record<'join' | 'leave', Offsets>;

function note(offsets: Offsets, name: string, offset: number): void {
  if (!offsets.get(name)?.push(offset)) offsets.set(name, [offset]);
}

/** For a kind of list of which a row is in one at most. */
function noteMove({ join, leave }: Moves, from: string | undefined, to: string | undefined, offset: number): void {
  if (from === to) return;
  if (from !== undefined) note(leave, from, offset);
  if (to !== undefined) note(join, to, offset);
}

/** Gathers what changes of rows in one chunk mean for its lists. */
export class ListChanges {
  private readonly place: Place;
  private readonly chunk: number;
  private readonly today: number;
  private readonly moves: Record<ListKind, Moves> = {
    topics: { join: new Map(), leave: new Map() },
    zones: { join: new Map(), leave: new Map() },
    active: { join: new Map(), leave: new Map() },
    seen: { join: new Map(), leave: new Map() },
  };
  /** Many rows of a step share their topics. */
  private readonly topicsIn = memo(unpackTopics);

  constructor(place: Place, chunk: number, today: number) {
    this.place = place;
    this.chunk = chunk;
    this.today = today;
  }

  /** Undefined means no row. */
  note(id: number, before: Profile | undefined, after: Profile | undefined): void {
    const offset = id % LIST_CHUNK_IDS;
    const { topics, zones, active, seen } = this.moves;
    noteMove(zones, before && zoneIn(before), after && zoneIn(after), offset);
    noteMove(active, activeIn(before), activeIn(after), offset);
    const seenOn = after?.lastSeenDay ?? 0;
    if (seenOn >= this.today - RECENT_DAYS && seenOn !== before?.lastSeenDay) note(seen.join, String(seenOn), offset);

    const [oldPacked, newPacked] = [before?.packedTopics ?? '', after?.packedTopics ?? ''];
    if (oldPacked === newPacked) return;
    const [old, fresh] = [this.topicsIn(oldPacked), this.topicsIn(newPacked)];
    for (const topic of missingFrom(old, fresh)) note(topics.leave, topic, offset);
    for (const topic of missingFrom(fresh, old)) note(topics.join, topic, offset);
  }

  /** With `replaces`, those who join a list are all that it holds in this chunk. */
  addTo(step: Transaction, replaces = false): Transaction {
    for (const [kind, { join, leave }] of Object.entries(this.moves) as [ListKind, Moves][]) {
      const keyOf = (name: string): string => keys.idList(this.place, kind, this.chunk, name);
      for (const [name, offsets] of leave) step.changeList('leave', keyOf(name), offsets);
      for (const [name, offsets] of join) {
        if (replaces) step.add('DEL', keyOf(name));
        if (kind === 'seen') step.add('SET', keyOf(name), '', 'NX', 'PX', (RECENT_DAYS + 1) * DAY_MS);
        step.changeList('join', keyOf(name), offsets);
      }
    }
    return step;
  }
}
