// An app's schedules lie in one hash, and one agenda says when a worker must look at each.
import { digest } from '../../domain/common/digest.ts';
import { filtersIn, type Schedule } from '../../domain/schedules/schedule.ts';
import { listsIn, replaceUserLists } from '../audiences/user-lists.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import type { Transaction } from '../redis/transaction.ts';

const DUE_AT_ONCE = 100;

type Name = Pick<Schedule, 'app' | 'name'>;

const memberOf = ({ app, name }: Name): string => `${app}/${name}`;
const listsOf = (schedule?: Schedule): string[] => (schedule ? filtersIn(schedule.broadcast).flatMap(listsIn) : []);

/** The start of the ids of a schedule's user lists. */
export const listOwnerOf = (name: string): string => `schedule-${digest(name)}`;

export async function readSchedule(db: Database, app: string, name: string): Promise<Schedule | undefined> {
  const text = await db.redis.hget(keys.schedules(app), name);
  return text ? JSON.parse(text) : undefined;
}

/** In order of name. */
export async function readSchedules(db: Database, app: string): Promise<Schedule[]> {
  const schedules = (await db.redis.hvals(keys.schedules(app))).map((text): Schedule => JSON.parse(text));
  return schedules.sort((first, second) => first.name.localeCompare(second.name, 'en'));
}

export function countSchedules(db: Database, app: string): Promise<number> {
  return db.redis.hlen(keys.schedules(app));
}

export async function readDueSchedules(db: Database): Promise<Name[]> {
  const members = await db.redis.zrangebyscore(keys.scheduleAgenda, '-inf', db.clock.now(), 'LIMIT', 0, DUE_AT_ONCE);
  return members.map((member) => {
    const [app = '', name = ''] = member.split('/');
    return { app, name };
  });
}

/**
 * Adds the writes that turn `before` into `after`, either of which may be none, to a step that then fails if `before`
 * is out of date. A worker looks at it next at `lookAt`, or never.
 */
export function stageSchedule(
  step: Transaction,
  name: Name,
  before: Schedule | undefined,
  after: Schedule | undefined,
  lookAt?: number,
): Transaction {
  const key = keys.schedules(name.app);
  step.expect('HGET', key, name.name, before && JSON.stringify(before));
  replaceUserLists(step, name.app, listsOf(before), listsOf(after));
  if (!after) step.add('HDEL', key, name.name);
  else if (after !== before) step.add('HSET', key, name.name, JSON.stringify(after));
  if (lookAt === undefined) return step.add('ZREM', keys.scheduleAgenda, memberOf(name));
  return step.add('ZADD', keys.scheduleAgenda, lookAt, memberOf(name));
}
