import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster } from 'ioredis';
import type { Logger } from 'pino';
import { errorText, invalidField, SalvoError } from '../domain/common/errors.ts';
import type { Database } from './database.ts';
import type { HashTag } from './keys.ts';
import { Masters } from './masters/masters.ts';
import { hashTags } from './masters/record.ts';
import { Reporter } from './masters/report.ts';
import { settleFormat } from './migrations/format.ts';
import { explainCutUpgrade, migrate } from './migrations/migrate.ts';
import { RedisClock } from './redis/clock.ts';
import { type Connection, connect, whileStarting } from './redis/connect.ts';
import { OUT_OF_MEMORY, replyCode } from './redis/faults.ts';
import { isMemoryShort, redisFaults } from './redis/fitness.ts';
import { permissionFault } from './redis/permissions.ts';

const CLUSTER_SHARDS = 16;
const CHECK_UP_MS = 5000;
const MEMORY_CHECK_MS = 200;
const MEMORY_WAIT_MS = 500;

export interface StoreOptions {
  url: string;
  log: Logger;
  /** Used only at the first start. Default: 1, or 16 on Redis Cluster. */
  shards?: number;
  /** Lets a test move the clock. */
  clockShiftMs?: () => number;
}

export interface Store extends Database {
  clock: RedisClock;
  /** With any password. */
  url: string;
  /** Throws a clear refusal when Redis is too full for new work. */
  assertRoom(): Promise<void>;
  /** How many of this process's changes the replicas did not confirm. */
  countUnconfirmed(): number;
  /** Each is told when a hash tag may have lost writes. */
  rewindListeners: Set<(tag: HashTag) => void>;
  /** Another connection, for pub/sub. `close` ends it too. */
  connectAgain(): Promise<Connection>;
  close(): void;
}

export function defaultShards(redis: Connection): number {
  return redis instanceof Cluster ? CLUSTER_SHARDS : 1;
}

/** Refuses a Redis that could lose data, or that would turn down some of Salvo's commands. */
export async function assertFit(redis: Connection): Promise<void> {
  const fault = (await permissionFault(redis)) ?? (await redisFaults(redis, { excusesFailover: true })).join('\n');
  if (fault) throw new SalvoError('conflict', fault);
}

/** Turns Redis's answer to the first write into advice, if the URL names the wrong kind of server. */
function explainFirstWrite(error: unknown): never {
  const advice = {
    READONLY: 'this Redis is a replica. Name its master, or use redis+sentinel://host:port/name',
    MOVED: 'this Redis is part of a cluster. Use redis+cluster://host:port',
  }[replyCode(error) ?? ''];
  throw advice ? invalidField('SALVO_REDIS_URL', advice) : error;
}

/** Redis may come back empty, or from a backup, under a running node. False if this node can no longer use it. */
async function confirmFormat({ redis, shards, firstShards: first }: Database, log: Logger): Promise<boolean> {
  const shardCount = shards.length;
  try {
    const { shardCount: count, firstShards, wasEmpty, isCurrent } = await settleFormat(redis, shardCount);
    if (wasEmpty) log.error('Redis has come back empty: subscribers, broadcasts and keys are gone. Restore a backup.');
    if (!isCurrent) log.error('Redis now holds an older format. Restart Salvo, which upgrades it.');
    else if (count !== shardCount) log.error(`Redis now holds ${count} shards and not ${shardCount}. Restart Salvo.`);
    else if (firstShards !== first) log.error('Redis now holds data that was split otherwise. Restart Salvo.');
    else return true;
  } catch (error) {
    if (!(error instanceof SalvoError)) return true;
    log.error(error.message);
  }
  return false;
}

/** Connects and upgrades an older format. Refuses a Redis that could lose data or that a newer Salvo has written. */
export async function openStore({ url, log, shards, clockShiftMs }: StoreOptions): Promise<Store> {
  let lastFault = '';
  const onError = (error: Error): void => {
    if (errorText(error) !== lastFault) log.warn(`Redis: ${errorText(error)}`);
    lastFault = errorText(error);
  };
  const redis = await connect(url, onError);
  const connections = [redis];
  const clock = new RedisClock(redis, clockShiftMs);
  let checking: NodeJS.Timeout | undefined;
  let masters: Masters | undefined;
  const close = (): void => {
    masters?.close();
    clearInterval(checking);
    for (const connection of connections) connection.disconnect();
  };
  let backAt = -Infinity;
  redis.on('ready', () => {
    backAt = performance.now();
    lastFault = '';
    log.info('Redis is back');
  });

  let memory = { checkedAt: -Infinity, isShort: Promise.resolve(false) };
  async function assertRoom(): Promise<void> {
    if (performance.now() - memory.checkedAt > MEMORY_CHECK_MS) {
      // If Redis cannot say in time, the last answer stands, and the write itself will tell.
      const earlier = memory.isShort;
      const fresh = isMemoryShort(redis).catch(() => earlier);
      const isShort = Promise.race([fresh, sleep(MEMORY_WAIT_MS, earlier, { ref: false })]);
      memory = { checkedAt: performance.now(), isShort };
    }
    if (await memory.isShort) throw OUT_OF_MEMORY;
  }

  async function connectAgain(): Promise<Connection> {
    const another = await connect(url, onError);
    connections.push(another);
    return another;
  }

  try {
    await whileStarting(() => assertFit(redis));
    for (const warning of await whileStarting(() => redisFaults(redis))) log.warn(warning);
    const { shardCount, firstShards, isCurrent } = await whileStarting(() =>
      settleFormat(redis, shards ?? defaultShards(redis)).catch(explainFirstWrite),
    );
    await whileStarting(() => clock.sync());
    const layout = { shards: [...Array(shardCount).keys()], firstShards };
    masters = new Masters(redis, hashTags(layout), clock.shiftMs);
    const db = { redis, clock, ...layout, beginChange: masters.beginChange, backAt: () => backAt };
    const reporter = new Reporter(db, log);
    await masters.start((stamps) => reporter.report(stamps));
    if (!isCurrent) await migrate(db, log).catch(explainCutUpgrade);
    const checkUp = async (): Promise<void> => {
      clock.sync().catch(() => {});
      // Going on would file subscribers under the wrong shards. Closed, the node fails its readiness check.
      if (!(await confirmFormat(db, log))) close();
    };
    checking = setInterval(checkUp, CHECK_UP_MS).unref();
    redis.on('ready', checkUp);
    // A cluster stays connected through a failover.
    masters.rewindListeners.add((tag) => {
      if (tag === 'control') backAt = performance.now();
    });
    const countUnconfirmed = (): number => masters?.unconfirmed ?? 0;
    return { ...db, url, assertRoom, countUnconfirmed, rewindListeners: masters.rewindListeners, connectAgain, close };
  } catch (error) {
    close();
    throw error;
  }
}
