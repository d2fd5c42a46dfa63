// Each hash tag's record of its master.
import { iso } from '../../domain/common/clock.ts';
import type { RedisIncident } from '../../domain/reports/replication.ts';
import type { Database } from '../database.ts';
import { type HashTag, keys } from '../keys.ts';
import type { Connection } from '../redis/connect.ts';
import { script } from '../redis/script.ts';

/** How a master's replicas are doing. */
export interface Replication {
  /** Names one run of one server. */
  run: string;
  /** How many are keeping up, and the most that have in the last day. */
  following: number;
  had: number;
  /** How many are not keeping up, but are still waited for. */
  late: number;
}

/** What a master said when the record was stamped. */
export interface Stamp extends Replication {
  /** Grows with each change of master that may have lost writes. */
  doubtMs: number;
  /** How far the stream to the replicas had got, and how much of it all that are waited for had confirmed. */
  offset: string;
  confirmed: string;
  /** How many replicas are attached, even if only in their first sync. */
  connected: number;
  /** Whether one of them has acknowledged nothing yet, so that no change waits for it. */
  isJoining: boolean;
  incidents?: (Pick<RedisIncident, 'id' | 'cause'> & { from: number; to: number })[];
}

interface StampCall {
  syncsEveryWrite?: boolean;
  /** How far a test has moved the clock. Only a stamp that knows this lists gaps. */
  shiftMs?: number;
}

const runStamp = script<StampCall, string>('stamp', 'running-work');

export async function stamp(redis: Connection, recordKeys: string[], call: StampCall = {}): Promise<Stamp> {
  return JSON.parse(await runStamp(redis, recordKeys, call));
}

/** Those that are still to be reported. */
export function incidentsIn({ incidents = [] }: Stamp): RedisIncident[] {
  return incidents.map(({ id, cause, from, to }) => ({ id, cause, from: iso(from), to: iso(to) }));
}

export async function forgetIncident(redis: Connection, tag: HashTag, id: string): Promise<void> {
  await redis.hdel(keys.master(tag), `incident:${id}`);
}

export async function readReplication(redis: Connection, tag: HashTag): Promise<Replication> {
  const [run, following, had, late] = await redis.hmget(keys.master(tag), 'run', 'following', 'had', 'late');
  return { run: run ?? '', following: Number(following), had: Number(had), late: Number(late) };
}

export function hashTags({ shards }: Pick<Database, 'shards'>): HashTag[] {
  return ['control', ...shards];
}

/** Each hash tag's time in doubt. */
export async function readEachDoubtMs(db: Pick<Database, 'redis' | 'shards'>): Promise<number[]> {
  return (await Promise.all(hashTags(db).map((tag) => db.redis.hget(keys.master(tag), 'doubtMs')))).map(Number);
}

/** The time in doubt, summed over all hash tags. It changes whenever any of them may have gone back. */
export async function readDoubtMs(db: Pick<Database, 'redis' | 'shards'>): Promise<number> {
  return (await readEachDoubtMs(db)).reduce((sum, doubtMs) => sum + doubtMs, 0);
}

export interface Span {
  from: number;
  to: number;
}

/** The spans of time whose writes a hash tag may have lost, and one that the next stamp will list. */
export async function readGaps({ redis, clock }: Pick<Database, 'redis' | 'clock'>, tag: HashTag): Promise<Span[]> {
  const [listed, doubtMs, listedMs, seenAt] = await redis.hmget(
    keys.master(tag),
    'gaps',
    'doubtMs',
    'listedMs',
    'seenAt',
  );
  const gaps: Span[] = JSON.parse(listed ?? '[]');
  return seenAt && Number(doubtMs) > Number(listedMs) ? [...gaps, { from: Number(seenAt), to: clock.now() }] : gaps;
}
