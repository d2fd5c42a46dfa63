import type { Clock } from '../../domain/common/clock.ts';
import { keys } from '../keys.ts';
import type { Connection } from './connect.ts';
import { script } from './script.ts';

const readTime = script<null, [string, string]>('time', 'read');

/** Redis's time, so that nodes agree on leases and due times however their own clocks are set. */
export class RedisClock implements Clock {
  /** How far Redis is ahead of this machine. */
  skewMs = 0;
  readonly shiftMs: () => number;
  private readonly redis: Connection;

  /** `shiftMs` lets a test move the clock. */
  constructor(redis: Connection, shiftMs: () => number = () => 0) {
    this.redis = redis;
    this.shiftMs = shiftMs;
  }

  now(): number {
    return Date.now() + this.skewMs + this.shiftMs();
  }

  async sync(): Promise<void> {
    const before = Date.now();
    const [seconds, microseconds] = await readTime(this.redis, [keys.format], null);
    const after = Date.now();
    const redisMs = Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000);
    // Redis read its clock somewhere within the round trip. Move only as far as that proves necessary.
    this.skewMs = Math.min(Math.max(this.skewMs, redisMs - after), redisMs - before);
  }
}
