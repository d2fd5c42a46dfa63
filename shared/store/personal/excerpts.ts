// Reads single devices' pushes, and nothing of the others in their requests.
import type { Mark } from '../../domain/packed/marks.ts';
import type { Database } from '../database.ts';
import { keys, type Lane } from '../keys.ts';
import { inOneWrite } from '../redis/pipelined.ts';
import type { Location } from '../subscribers/indexes.ts';
import { laneAt, STANDING } from '../tubes/jobs.ts';
import { hasOpened, readOutcomes } from './outcomes.ts';
import { lanesOfShare, type PersonalPush, type PushesTerms } from './pushes.ts';

export interface Excerpt {
  terms: PushesTerms;
  isCancelled: boolean;
  /** By subscriber id. */
  pushes: Map<number, PersonalPush[]>;
}

/** `wanted` has the subscriber ids to read of each request. One of which the lane has no share is left out. */
export async function readExcerpts(
  db: Database,
  lane: Lane,
  wanted: Map<string, number[]>,
): Promise<Map<string, Excerpt>> {
  const distinct = [...wanted].map(([id, subscriberIds]) => ({ id, subscriberIds: [...new Set(subscriberIds)] }));
  const reads = inOneWrite(db.redis, () =>
    distinct.map(({ id, subscriberIds }) =>
      db.redis.hmget(keys.share(lane, id), 'terms', 'cancelled', 'message', ...subscriberIds.map(String)),
    ),
  );
  const replies = await Promise.all(reads);
  const excerpts = new Map<string, Excerpt>();
  distinct.forEach(({ id, subscriberIds }, at) => {
    const [terms, cancelled, common, ...texts] = replies[at] ?? [];
    const message = JSON.parse(common ?? '{}');
    const pushes = new Map<number, PersonalPush[]>();
    subscriberIds.forEach((subscriberId, turn) => {
      const own: PersonalPush[] = JSON.parse(texts[turn] ?? '[]');
      for (const push of own) push.message ??= message;
      pushes.set(subscriberId, own);
    });
    if (terms) excerpts.set(id, { terms: JSON.parse(terms), isCancelled: Boolean(cancelled), pushes });
  });
  return excerpts;
}

export interface DevicePush extends PersonalPush, Omit<Excerpt, 'pushes'> {
  mark: Mark;
  isOpened: boolean;
}

/** A request's pushes to one device, with what became of them. */
export async function readDevicePushes(db: Database, device: Location, id: string): Promise<DevicePush[]> {
  const lane = laneAt(device, STANDING);
  const excerpt = (await readExcerpts(db, lane, new Map([[id, [device.id]]]))).get(id);
  const pushes = excerpt?.pushes.get(device.id) ?? [];
  if (!excerpt || pushes.length === 0) return [];
  const { terms, isCancelled } = excerpt;
  const lanes = lanesOfShare(db, lane, terms);
  const [{ markOf }, opened] = await Promise.all([
    readOutcomes(db, lanes, id),
    Promise.all(pushes.map(({ index }) => hasOpened(db, lanes[0], id, index))),
  ]);
  return pushes.map((push, at) => ({
    ...push,
    terms,
    isCancelled,
    mark: markOf(push.index),
    isOpened: opened[at] === true,
  }));
}
