// Rate limits. Each counts by the minute, in this process.
import { isIPv6 } from 'node:net';
import type { FastifyReply } from 'fastify';
import { Address6 } from 'ip-address';
import { LRUCache } from 'lru-cache';
import type { LiveConfig } from '../../../shared/config/config.ts';
import type { Limits } from '../../../shared/config/schema.ts';
import { MINUTE_MS, SECOND_MS } from '../../../shared/domain/common/clock.ts';
import { SalvoError } from '../../../shared/domain/common/errors.ts';

const MAX_COUNTERS = 100_000;

const WORDS: Record<keyof Limits, [who: string, what: string]> = {
  requestsPerToken: ['token', 'requests'],
  newTokensPerClient: ['address', 'new tokens'],
  newTokensPerLocalProxy: ['proxy', 'new tokens'],
  newBytesPerClient: ['address', 'new bytes'],
  newBytesPerLocalProxy: ['proxy', 'new bytes'],
  wrongKeysPerClient: ['address', 'wrong keys'],
};

/** One client can have a whole /64 of IPv6 addresses. */
export function networkOf(ip: string): string {
  if (!isIPv6(ip)) return ip;
  const address = new Address6(ip);
  return (address.isMapped4() ? address.to4() : new Address6(`${ip}/64`).startAddress()).correctForm();
}

export class Limit {
  private readonly config: LiveConfig;
  private readonly name: keyof Limits;
  private readonly counters = new LRUCache<string, { used: number; endsAt: number }>({ max: MAX_COUNTERS });

  constructor(config: LiveConfig, name: keyof Limits) {
    this.config = config;
    this.name = name;
  }

  private counterOf(key: string): { used: number; endsAt: number } {
    const counter = this.counters.get(key);
    return counter && counter.endsAt > Date.now() ? counter : { used: 0, endsAt: Date.now() + MINUTE_MS };
  }

  /** The error, if `amount` is more than is left. It counts nothing. */
  refusalOf(key: string, reply: FastifyReply, amount = 1): SalvoError | undefined {
    const { used, endsAt } = this.counterOf(key);
    const max = this.config().limits[this.name];
    if (amount === 0 || used + amount <= max) return undefined;
    const seconds = Math.ceil((endsAt - Date.now()) / SECOND_MS);
    const [who, what] = WORDS[this.name];
    reply.header('retry-after', seconds);
    return new SalvoError(
      'rate-limited',
      `This ${who} has reached ${max} ${what} in a minute (limits.${this.name}). Try again in ${seconds} seconds.`,
    );
  }

  count(key: string, amount = 1): void {
    const counter = this.counterOf(key);
    counter.used += amount;
    this.counters.set(key, counter);
  }

  /** Refuses if nothing is left. */
  check(key: string, reply: FastifyReply): void {
    const refusal = this.refusalOf(key, reply);
    if (refusal) throw refusal;
  }

  spend(key: string, reply: FastifyReply): void {
    this.check(key, reply);
    this.count(key);
  }
}
