// A compare-and-set that runs twice fails the second time, and its caller would take its own write for a rival's.
import { MINUTE_MS } from '../domain/common/clock.ts';
import { randomId } from '../domain/common/digest.ts';
import type { Database } from './database.ts';
import { keys } from './keys.ts';
import type { Access } from './redis/script.ts';
import type { Transaction } from './redis/transaction.ts';

const KEEP_MS = MINUTE_MS;

/** Commits a step on the control tag with a receipt. If it runs twice, it writes once and is still true. */
export async function commitOnce(db: Database, step: Transaction, access: Exclude<Access, 'read'>): Promise<boolean> {
  const id = randomId();
  const now = db.clock.now();
  step
    .expect('ZSCORE', keys.receipts, id, undefined)
    .add('ZADD', keys.receipts, now, id)
    .add('ZREMRANGEBYSCORE', keys.receipts, '-inf', now - KEEP_MS)
    .add('PEXPIRE', keys.receipts, KEEP_MS);
  return (await step.commit(db.redis, access)) || (await db.redis.zscore(keys.receipts, id)) !== null;
}
