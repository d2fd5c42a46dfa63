// The scopes under which a provider has ever accepted a push. One acceptance proves a scope for all nodes.
import { digest } from '../../domain/common/digest.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { CHANGED } from '../nodes/doorbell.ts';
import { Transaction } from '../redis/transaction.ts';

/** Push services share a scope, the VAPID key, and each must prove it for itself. */
export function scopeId(scope: string, service: string): string {
  return digest(scope, service).slice(0, 10);
}

export function readProofs(db: Database): Promise<string[]> {
  return db.redis.smembers(keys.provenScopes);
}

export async function prove(db: Database, id: string): Promise<void> {
  await new Transaction().add('SADD', keys.provenScopes, id).publish(CHANGED).commit(db.redis, 'running-work');
}
