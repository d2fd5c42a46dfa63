import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { type HashTag, keys } from '../keys.ts';
import { connectBeside } from '../redis/connect.ts';
import { replyCode } from '../redis/faults.ts';
import { type Stamp, stamp } from './record.ts';

const CONFIRM_MS = 1000;
/** One WAIT is short, so that those who come during it are not held up for long. */
const ROUND_MS = 250;
/** A round costs the same for one as for many, so under load it lets them gather. */
const GATHER_MS = 5;

interface Waiter {
  tag: HashTag;
  /** The master that took the write. */
  master: Stamp;
  deadline: number;
  /** An offset that is past the write. */
  goal?: number;
  resolve(isConfirmed: boolean): void;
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

  /** `server` is the ordinary connection. */
  constructor(server: Redis) {
    this.server = server.on('close', () => this.close());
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
      if (this.waiters.length > 0) await sleep(GATHER_MS);
    }
    this.isRunning = false;
  }

  /** Gives back those who must wait on. */
  private async round(waiters: Waiter[]): Promise<Waiter[]> {
    if (!this.connection || this.connection.status === 'end') this.connection = connectBeside(this.server);
    const redis = this.connection;
    const tags = [...new Set(waiters.map(({ tag }) => tag))];
    const { stream } = redis;
    stream?.cork();
    // With a key that never exists, Redis refuses the stamp while the slot is split over two masters.
    const stamping = Promise.all(tags.map((tag) => stamp(redis, [keys.master(tag), keys.absent(tag)])));
    // Where WAIT is refused, the replicas still acknowledge once a second.
    const waiting = redis.wait(this.replicaCount, ROUND_MS).catch((error) => sleep(replyCode(error) ? ROUND_MS : 0, 0));
    stream?.uncork();
    const [stamps, count] = await Promise.all([stamping, waiting]);

    return waiters.filter((waiter) => {
      const fresh = stamps[tags.indexOf(waiter.tag)] as Stamp;
      if (fresh.run !== waiter.master.run || fresh.doubtMs !== waiter.master.doubtMs) throw new Error('another master');
      this.replicaCount = fresh.following + fresh.late;
      waiter.goal ??= Number(fresh.offset);
      // WAIT only counts replicas. Unless that is all of them, the next stamp tells whether they were the right ones.
      const isConfirmed = Number(fresh.confirmed) >= waiter.goal || (fresh.late === 0 && count >= fresh.connected);
      if (!isConfirmed && performance.now() < waiter.deadline) return true;
      waiter.resolve(isConfirmed);
      return false;
    });
  }
}
