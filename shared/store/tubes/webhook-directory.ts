// Nodes can have different config files, as during a deployment. Each tells the others which events its webhooks want,
// so that a node which lacks a webhook still queues them.
import { HOUR_MS, MINUTE_MS } from '../../domain/common/clock.ts';
import { digest } from '../../domain/common/digest.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { whileStarting } from '../redis/connect.ts';
import { numberPairs, Transaction } from '../redis/transaction.ts';

const REFRESH_MS = 1000;
/** An entry lasts this long after the last node that had it, which outlasts a restart. */
const KEEP_MS = HOUR_MS;
const RENEW_MS = MINUTE_MS;

type Apps = Map<string, { webhooks: { url: string; events: string[] }[] }>;

/** The URL and the secret stay in the config file. It is the same webhook under another password, and keeps its calls. */
export const hookOf = (url: string): string => digest(url.replace(/^(\w+:\/\/[^/?#:]*):[^/?#]*@/, '$1@'));

export class WebhookDirectory {
  private readonly db: Database;
  private readonly apps: () => Apps;
  /** When each `APP TYPE HOOK` was last renewed. */
  private entries = new Map<string, number>();
  private timer: NodeJS.Timeout | undefined;

  /** `apps` gives those of this node's own config. */
  constructor(db: Database, apps: () => Apps) {
    this.db = db;
    this.apps = apps;
  }

  async start(): Promise<void> {
    await whileStarting(() => this.refresh());
    this.timer = setInterval(() => this.refresh().catch(() => {}), REFRESH_MS).unref();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  /** Whether a webhook wants these events, in any node's config. */
  wants(app: string, type: string): boolean {
    const start = `${app} ${type} `;
    for (const entry of this.entries.keys()) if (entry.startsWith(start)) return true;
    return this.own(app, type).length > 0;
  }

  /** The webhooks that do. */
  hooksFor(app: string, type: string): string[] {
    const start = `${app} ${type} `;
    const listed = [...this.entries.keys()].filter((entry) => entry.startsWith(start));
    const own = this.own(app, type).map(({ url }) => hookOf(url));
    return [...new Set([...own, ...listed.map((entry) => entry.slice(start.length))])];
  }

  private own(app: string, type: string): { url: string }[] {
    const hooks = this.apps().get(app)?.webhooks ?? [];
    return hooks.filter(({ events }) => events.includes(type));
  }

  private async refresh(): Promise<void> {
    const { redis, clock } = this.db;
    const now = clock.now();
    const listed = await redis.zrangebyscore(keys.webhooks, now - KEEP_MS, '+inf', 'WITHSCORES');
    this.entries = new Map(numberPairs(listed.flat()));
    const stale = [...this.apps()]
      .flatMap(([app, { webhooks }]) =>
        webhooks.flatMap(({ url, events }) => events.map((type) => `${app} ${type} ${hookOf(url)}`)),
      )
      .filter((entry) => now - (this.entries.get(entry) ?? 0) > RENEW_MS);
    if (stale.length === 0) return;
    const step = new Transaction().add('ZREMRANGEBYSCORE', keys.webhooks, '-inf', now - KEEP_MS);
    for (const entry of stale) step.add('ZADD', keys.webhooks, now, entry);
    await step.add('PEXPIRE', keys.webhooks, KEEP_MS).commit(redis, 'running-work');
  }
}
