import { createHmac } from 'node:crypto';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { Transaction } from '../redis/transaction.ts';
import { newSecret } from './secrets.ts';

/** Stands for a user in the audit log. It is keyed, since a plain hash of a short id is undone by trying them all. */
export async function readPseudonym(db: Database, app: string, userId: string): Promise<string> {
  const read = new Transaction().add('SETNX', keys.auditSalt, newSecret()).add('GET', keys.auditSalt);
  const [, salt] = await read.replies<string>(db.redis, 'running-work');
  return createHmac('sha256', salt as string)
    .update(`${app}\0${userId}`)
    .digest('hex')
    .slice(0, 24);
}
