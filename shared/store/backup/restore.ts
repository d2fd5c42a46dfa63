import type { Broadcast } from '../../domain/broadcasts/broadcast.ts';
import { SalvoError } from '../../domain/common/errors.ts';
import { groupBy } from '../../domain/common/values.ts';
import { readBroadcasts } from '../broadcasts/broadcasts.ts';
import { coordinatorOf } from '../broadcasts/coordinators.ts';
import type { Database } from '../database.ts';
import { keys, type Lane } from '../keys.ts';
import { Masters } from '../masters/masters.ts';
import { hashTags } from '../masters/record.ts';
import { FORMAT_VERSION } from '../migrations/format.ts';
import { takeLapsingLock } from '../migrations/lock.ts';
import { convertRestored } from '../migrations/migrate.ts';
import { unpackReference } from '../personal/pushes.ts';
import { RedisClock } from '../redis/clock.ts';
import type { Connection } from '../redis/connect.ts';
import { replyCode } from '../redis/faults.ts';
import { pipelined } from '../redis/pipelined.ts';
import { scanKeys } from '../redis/scan.ts';
import { Transaction } from '../redis/transaction.ts';
import { itemsOf, STANDING, WEBHOOKS } from '../tubes/jobs.ts';
import { partsOf } from '../tubes/queues.ts';
import { discard } from '../tubes/tubes.ts';
import { type Header, readArchive } from './archive.ts';
import { type KeyEntry, writeKeyEntries } from './key-entries.ts';
import { type LaneEntry, restoreLane } from './lanes.ts';
import { restorePlace, restoreRows } from './rows.ts';
import { assertSplittable, nameIn, RECORD, splitEntry } from './rules.ts';
import { Split } from './split.ts';

const ITEMS_PER_WRITE = 2000;
const RECORDS_PER_READ = 200;
/** For a backup that was taken by a clock that was ahead. */
const LEAST_LOST_MS = 1000;

/** What a first reading of the whole file has found. */
export interface Survey {
  file: string;
  header: Header;
  split: Split;
  doubtMs: number;
  apps: Set<string>;
  records: { app: string; id: string }[];
  /** The lanes that have jobs. */
  busyLanes: Lane[];
  /** By id. */
  waitingPushes: Map<string, WaitingPushes>;
}

/** A request for personal pushes, and how many of them were still to be sent. */
export interface WaitingPushes {
  app: string;
  id: string;
  waiting: number;
}

export interface Restored {
  subscribers: number;
  unfinished: Broadcast[];
  waitingPushes: WaitingPushes[];
}

function noteWaitingPushes({ waitingPushes }: Survey, { lane, puts }: LaneEntry): void {
  if (lane.name !== STANDING || lane.tube === WEBHOOKS) return;
  for (const { job } of puts.filter(({ queue }) => partsOf(queue).kind !== 'rejected')) {
    for (const { request: id } of itemsOf<string>(job).map(unpackReference)) {
      waitingPushes.set(id, { app: lane.app, id, waiting: (waitingPushes.get(id)?.waiting ?? 0) + 1 });
    }
  }
}

/** Reads the whole file, so that a damaged one is refused before anything is written. */
export async function surveyBackup(file: string, wantedShards: number): Promise<Survey> {
  const entries = readArchive(file);
  const header = (await entries.next()).value as Header;
  const { version, shards, firstShards = shards } = header.format;
  if (Number(version) > FORMAT_VERSION) {
    throw new SalvoError('conflict', `${file} is in format ${version}, from a newer Salvo. Upgrade Salvo.`);
  }
  const split = new Split(Number(firstShards), Number(shards), wantedShards);
  const survey: Survey = {
    file,
    header,
    split,
    doubtMs: 0,
    apps: new Set(),
    records: [],
    busyLanes: [],
    waitingPushes: new Map(),
  };
  for await (const entry of entries) {
    if (entry.kind === 'place') {
      split.noteRange(entry.place, entry.range, entry.range.jumps ?? []);
      survey.apps.add(entry.place.app);
    } else if (entry.kind === 'doubt') {
      survey.doubtMs = entry.doubtMs;
    } else if (entry.kind === 'lane') {
      if (entry.puts.length > 0) survey.busyLanes.push(entry.lane);
      noteWaitingPushes(survey, entry);
    } else if (entry.kind === 'key') {
      if (split.to > split.from) assertSplittable(entry.key);
      const record = nameIn(entry.key, RECORD);
      if (record) survey.records.push({ app: record.app, id: record.broadcast });
    }
  }
  for (const { app } of survey.records) survey.apps.add(app);
  return survey;
}

/** Marks the Redis as being restored, which no node starts on. What an interrupted restore left is removed. */
async function claimEmpty(redis: Connection, restoringSince: string): Promise<void> {
  const [version, earlier] = await redis.hmget(keys.format, 'version', 'restoringSince');
  const refusal = new SalvoError(
    'conflict',
    'This Redis already holds data of Salvo, and a restore overwrites nothing. Name an empty one in SALVO_REDIS_URL, ' +
      'or a new folder in SALVO_DATA_DIR.',
  );
  for await (const batch of scanKeys(redis, 'salvo:{*}:*')) {
    const found = batch.keys.filter((key) => key !== keys.migrationLock && !(earlier && key === keys.format));
    if (found.length > 0 && !earlier) throw refusal;
    await pipelined(
      redis,
      found.map((key) => ['unlink', key]),
    );
  }
  const mark = new Transaction().expect('HGET', keys.format, 'version', earlier ? String(version) : null);
  mark.add('HSET', keys.format, 'version', FORMAT_VERSION, 'restoringSince', restoringSince);
  if (!(await mark.commit(redis, 'running-work'))) throw refusal;
}

async function load(db: Database, { file, split }: Survey): Promise<number> {
  let [subscribers, items] = [0, 0];
  const waiting: KeyEntry[] = [];
  async function flush(): Promise<void> {
    items = 0;
    await writeKeyEntries(db.redis, waiting.splice(0));
  }
  for await (const entry of readArchive(file)) {
    if (entry.kind === 'key') {
      waiting.push(...splitEntry(split, entry));
      items += entry.items.length;
      if (items >= ITEMS_PER_WRITE) await flush();
      continue;
    }
    await flush();
    if (entry.kind === 'lane') await restoreLane(db, split, entry);
    else if (entry.kind === 'place') await restorePlace(db, split, entry);
    else if (entry.kind === 'rows') subscribers += await restoreRows(db, split, entry);
  }
  await flush();
  return subscribers;
}

/** A broadcast may have moved on between the reading of its lanes, its record and its coordinator. The record counts. */
async function reconcile(db: Database, { records, busyLanes, split }: Survey): Promise<Broadcast[]> {
  const unfinished = new Map<string, Broadcast>();
  for (const [app, ofApp] of groupBy(records, (record) => record.app)) {
    while (ofApp.length > 0) {
      const ids = ofApp.splice(0, RECORDS_PER_READ).map(({ id }) => id);
      const wake = new Transaction();
      for (const broadcast of await readBroadcasts(db, app, ids)) {
        if (!broadcast.cleared) wake.add('ZADD', keys.coordinators, db.clock.now(), coordinatorOf(broadcast));
        if (!broadcast.finishedAt) unfinished.set(coordinatorOf(broadcast), broadcast);
      }
      await wake.commit(db.redis, 'new-work');
    }
  }
  for (const lane of busyLanes) {
    if (lane.name === STANDING || unfinished.has(coordinatorOf({ app: lane.app, id: lane.name }))) continue;
    await Promise.all(split.shardsOf(lane.shard).map((shard) => discard(db, { ...lane, shard })));
  }
  return [...unfinished.values()].sort((one, other) => one.createdAt - other.createdAt);
}

/** To every hash tag, a restore is a failover that lost all since the backup began. So ids jump, and rows are mended. */
async function noteDoubt(db: Database, { header, doubtMs }: Survey): Promise<void> {
  const lostMs = Math.max(LEAST_LOST_MS, Math.ceil(db.clock.now() - header.takenAt));
  await Promise.all(hashTags(db).map((tag) => db.redis.hset(keys.master(tag), 'doubtMs', doubtMs + lostMs)));
}

/** Every app is left paused, since what waits in the backup may have been sent or cancelled since. */
export async function restoreBackup(redis: Connection, survey: Survey): Promise<Restored> {
  const { header, split, apps } = survey;
  const clock = new RedisClock(redis);
  await clock.sync();
  const shards = [...Array(split.to).keys()];
  const { beginChange } = new Masters(redis, hashTags({ shards }));
  const db = { redis, clock, shards, firstShards: split.firstShards, beginChange };
  const lock = await takeLapsingLock(redis);
  if (!lock) throw new SalvoError('conflict', 'Another restore, or an upgrade, is running on this Redis.');
  try {
    await claimEmpty(redis, String(clock.now()));
    const subscribers = await load(db, survey);
    await convertRestored(db, lock, Number(header.format.version));
    await noteDoubt(db, survey);
    const restored = { subscribers, unfinished: await reconcile(db, survey) };
    const format = { ...header.format, version: FORMAT_VERSION, shards: split.to, firstShards: split.firstShards };
    const end = new Transaction().add('HSET', keys.format, ...Object.entries(format).flat());
    for (const app of apps) end.add('SADD', keys.pausedApps, app);
    await lock.commit(end.add('HDEL', keys.format, 'restoringSince'));
    return { ...restored, waitingPushes: [...survey.waitingPushes.values()] };
  } catch (error) {
    if (replyCode(error) !== 'OOM') throw error;
    throw new SalvoError(
      'out-of-memory',
      'The backup does not fit in this Redis. Raise its maxmemory, and restore again.',
    );
  } finally {
    await lock.release();
  }
}
