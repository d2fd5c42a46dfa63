// Reads what an audience needs to know besides the subscribers' rows.

import { type Facts, isMarkIn, NO_FACTS } from '../../domain/audiences/facts.ts';
import { earlierIdsOf, type Place } from '../../domain/audiences/selection.ts';
import { filtersOf, type Sendable } from '../../domain/broadcasts/decision.ts';
import { memo } from '../../domain/common/memo.ts';
import { markChunk, readMarks } from '../../domain/packed/marks.ts';
import { isOpener } from '../broadcasts/opens.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { laneAt } from '../tubes/jobs.ts';
import { userListsOf } from './user-lists.ts';

/** Who is on a stored list. It need answer only for the users who will be asked about. */
export type ListReader = (list: string) => Promise<Pick<Set<string>, 'has'>>;

async function readEach<Key, Value>(names: Key[], read: (name: Key) => Promise<Value>): Promise<Map<Key, Value>> {
  return new Map(await Promise.all([...new Set(names)].map(async (name) => [name, await read(name)] as const)));
}

/** The result reads the facts about some ids, and nothing at all for a plain audience. */
export function factReader(
  db: Database,
  source: Sendable,
  place: Place,
  readList: ListReader,
): (ids: number[]) => Promise<Facts> {
  const [filters, listIds] = [filtersOf(source), userListsOf(source)];
  const named = filters.flatMap(({ received, missed }) => [received ?? [], missed ?? []].flat());
  const markIds = [...earlierIdsOf(source.audience), ...named];
  const openIds = filters.flatMap(({ opened }) => opened ?? []);
  if (listIds.length + markIds.length + openIds.length === 0) return async () => NO_FACTS;

  return async (ids) => {
    const chunks = [...new Set(ids.map(markChunk))];
    const [lists, marks, openers] = await Promise.all([
      readEach(listIds, readList),
      readEach(markIds, async (id) => {
        const logs = await readEach(chunks, (chunk) => db.redis.get(keys.marks(laneAt(place, id), chunk)));
        return memo((chunk: number) => readMarks(logs.get(chunk) ?? ''));
      }),
      readEach(openIds, (id) => readEach(chunks, (chunk) => db.redis.getBuffer(keys.openers(place, id, chunk)))),
    ]);
    return {
      isListed: (list, userId) => lists.get(list)?.has(userId) ?? false,
      ended: (broadcast, id, group) => isMarkIn(marks.get(broadcast)?.(markChunk(id))(id), group),
      opened: (broadcast, id) => isOpener(openers.get(broadcast)?.get(markChunk(id)), id),
    };
  };
}
