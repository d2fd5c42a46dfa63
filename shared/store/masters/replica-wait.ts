import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { type HashTag, keys } from '../keys.ts';
import { replyCode } from '../redis/faults.ts';
import { type Stamp, stamp } from './record.ts';

const CONFIRM_MS = 1000;
/** One WAIT is short, so that those who come during it are not held up for long. */
const ROUND_MS = 250;

interface Waiter {
  tag: HashTag;
  /** The master that took the write. */
  master: Stamp;
  deadline: number;
  /** An offset that is past the write. */
  goal?: number;
  resolve(isConfirmed: boolean): void;
}

/** How far each replica has got, under the names that stamp.lua gives them. */
function replicaOffsets(info: string): Map<string, number> {
  const offsets = new Map<string, number>();
  for (const [, ip, port, offset] of info.matchAll(/ip=([^,]*),port=(\d+),state=online,offset=([1-9]\d*)/g)) {
    let name = `${ip}:${port}`;
    while (offsets.has(name)) name += '+';
    offsets.set(name, Number(offset));
  }
  return offsets;
}

/**
 * Waits for one master's replicas, on a connection of its own, since WAIT blocks it. Replication is one ordered stream,
 * so a replica that has a later stamp has every earlier write, and one round serves all who are waiting.
 */
export class ReplicaWait {
  private readonly server: Redis;
  private connection: Redis | undefined;
  private waiters: Waiter[] = [];
  private isRunning = false;
  private replicaCount = 1;

  /** `server` is the ordinary connection, whose settings are copied. */
  constructor(server: Redis) {
    this.server = server;
  }

  /** Whether the replicas of `master` come to have all that it has now. */
  confirm(tag: HashTag, master: Stamp): Promise<boolean> {
    return new Promise((resolve) => {
      this.waiters.push({ tag, master, deadline: performance.now() + CONFIRM_MS, resolve });
      if (!this.isRunning) void this.run();
    });
  }

  close(): void {
    this.connection?.disconnect();
    this.connection = undefined;
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    while (this.waiters.length > 0) {
      const waiters = this.waiters.splice(0);
      try {
        const left = await this.round(waiters);
        this.waiters.push(...left);
      } catch {
        for (const { resolve } of waiters) resolve(false);
        this.close();
      }
    }
    this.isRunning = false;
  }

  private connect(): Redis {
    if (!this.connection || this.connection.status === 'end') {
      const once = { retryStrategy: null, sentinelRetryStrategy: () => null, failoverDetector: false };
      this.connection = this.server.duplicate({ ...once, enableOfflineQueue: true }).on('error', () => {});
    }
    return this.connection;
  }

  /** Gives back those who must wait on. */
  private async round(waiters: Waiter[]): Promise<Waiter[]> {
    const redis = this.connect();
    const tags = [...new Set(waiters.map(({ tag }) => tag))];
    // With a key that never exists, Redis refuses the stamp while the slot is split over two masters.
    const stamping = Promise.all(tags.map((tag) => stamp(redis, [keys.master(tag), keys.absent(tag)])));
    // Without WAIT, the replicas still acknowledge once a second.
    const waiting = redis
      .wait(this.replicaCount, ROUND_MS)
      .catch((error) => (replyCode(error) ? sleep(ROUND_MS) : undefined));
    // WAIT only counts replicas. This tells which they are.
    const [stamps, , info] = await Promise.all([stamping, waiting, redis.info('replication')]);
    const offsets = replicaOffsets(info);

    return waiters.filter((waiter) => {
      const { run, doubtMs, offset, awaited = [] } = stamps[tags.indexOf(waiter.tag)] as Stamp;
      if (run !== waiter.master.run || doubtMs !== waiter.master.doubtMs) throw new Error('another master');
      this.replicaCount = awaited.length;
      waiter.goal ??= Number(offset);
      const { goal } = waiter;
      const isConfirmed = awaited.every((name) => (offsets.get(name) ?? -1) >= goal);
      if (!isConfirmed && performance.now() < waiter.deadline) return true;
      waiter.resolve(isConfirmed);
      return false;
    });
  }
}
