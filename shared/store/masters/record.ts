// Each hash tag's record of its master.
import type { RedisIncident } from '../../domain/reports/replication.ts';
import type { Database } from '../database.ts';
import { type HashTag, keys } from '../keys.ts';
import type { Connection } from '../redis/connect.ts';
import { script } from '../redis/script.ts';

/** What a master said when the record was stamped. */
export interface Stamp {
  /** Names one run of one server. */
  run: string;
  /** Grows with each change of master that may have lost writes. */
  doubtMs: number;
  /** How far the stream to the replicas had got. */
  offset: string;
  /** Also true for one that is in its first sync, or has just left. */
  hasReplicas: boolean;
  /** The replicas that must confirm a change, by address. */
  awaited?: string[];
  /** How many replicas are keeping up, and the most that have in the last day. */
  following: number;
  had: number;
  /** Those that are still to be reported. */
  incidents?: RedisIncident[];
}

const runStamp = script<{ syncsEveryWrite: boolean }, string>('stamp', 'running-work');

export async function stamp(redis: Connection, recordKeys: string[], syncsEveryWrite = false): Promise<Stamp> {
  return JSON.parse(await runStamp(redis, recordKeys, { syncsEveryWrite }));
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
