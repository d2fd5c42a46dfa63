// What a webhook's receiver has asked of every worker: to wait, or to stop.
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { Transaction } from '../redis/transaction.ts';

export interface WebhookHold {
  until: number;
  /** It answered 410, so its events are dropped instead of kept for later. */
  isGone: boolean;
}

export async function holdWebhook(db: Database, app: string, hook: string, hold: WebhookHold): Promise<void> {
  const keepMs = Math.max(1, Math.ceil(hold.until - db.clock.now()));
  const step = new Transaction().add('SET', keys.webhookHold(app, hook), JSON.stringify(hold), 'PX', keepMs);
  await step.commit(db.redis, 'running-work');
}

export async function readWebhookHold(db: Database, app: string, hook: string): Promise<WebhookHold | undefined> {
  const hold: WebhookHold | null = JSON.parse((await db.redis.get(keys.webhookHold(app, hook))) ?? 'null');
  return hold && hold.until > db.clock.now() ? hold : undefined;
}
