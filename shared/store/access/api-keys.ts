// API keys, each stored under the hash of its secret.
import type { ApiKey, KeyRequest, NewKey } from '../../domain/access/access.ts';
import { HOUR_MS, iso, MINUTE_MS } from '../../domain/common/clock.ts';
import { hashOf, newSecret, randomId } from '../../domain/common/digest.ts';
import { SalvoError } from '../../domain/common/errors.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { whileStarting } from '../redis/connect.ts';
import { UNCONFIRMED } from '../redis/faults.ts';
import { Transaction } from '../redis/transaction.ts';

const MAX_KEYS = 10_000;
/** The form of every key that Salvo makes. */
export const MADE_KEY = /^salvo_[\w-]{43}$/;

/** Outlives the keys, so that revoking them all does not make the next start print a new one. */
const HAS_HAD_ADMIN = 'hasHadAdmin';

function stageKey(
  db: Database,
  step: Transaction,
  { name, role, apps, topics, sendOnly, personalOnly, expiresAt }: KeyRequest,
): NewKey {
  const key = `salvo_${newSecret()}`;
  const createdAt = iso(db.clock.now());
  const record: ApiKey = {
    id: randomId(),
    name,
    role,
    apps: apps ? [...new Set(apps)] : null,
    ...(topics && { topics: [...new Set(topics)] }),
    // A key that could change subscribers could put everyone on its topics.
    ...((sendOnly || topics || personalOnly) && { sendOnly: true }),
    ...(personalOnly && { personalOnly }),
    ...(expiresAt && { expiresAt: iso(Date.parse(expiresAt)) }),
    createdAt,
  };
  step.add('HSET', keys.apiKeys, hashOf(key), JSON.stringify(record));
  if (role === 'admin') step.add('HSET', keys.format, HAS_HAD_ADMIN, 1);
  return { ...record, key };
}

/** Works even when Redis is full, because it takes a key to put that right. */
export async function createKey(db: Database, request: KeyRequest): Promise<NewKey> {
  if ((await db.redis.hlen(keys.apiKeys)) >= MAX_KEYS) {
    throw new SalvoError('conflict', `There are already ${MAX_KEYS} keys. Revoke some first.`);
  }
  const step = new Transaction();
  const made = stageKey(db, step, request);
  await step.commit(db.redis, 'running-work');
  return made;
}

/** Makes an admin key if none was ever made, and returns its secret. Of processes that start together, one gets it. */
export async function ensureFirstKey(db: Database): Promise<string | undefined> {
  const step = new Transaction().expect('HGET', keys.format, HAS_HAD_ADMIN, null);
  const { key } = stageKey(db, step, { name: 'first admin', role: 'admin' });
  let isStored = false;
  await whileStarting(async () => {
    const confirm = db.beginChange();
    // An earlier attempt may have stored it.
    isStored = (await step.commit(db.redis, 'running-work')) || (await readKey(db, hashOf(key))) !== undefined;
    if (isStored && !(await confirm(['control']))) throw UNCONFIRMED;
  }).catch((error) => {
    // No later start would show this key, so it is handed over even if unconfirmed.
    if (!isStored) throw error;
  });
  return isStored ? key : undefined;
}

export async function readKey(db: Database, keyHash: string): Promise<ApiKey | undefined> {
  const record = await db.redis.hget(keys.apiKeys, keyHash);
  return record ? JSON.parse(record) : undefined;
}

/** Notes a use, if none was noted in the last minute. It cannot bring back a key that has been revoked meanwhile. */
export async function noteUse(db: Database, keyHash: string, key: ApiKey): Promise<void> {
  const now = db.clock.now();
  if (key.lastUsedAt && now - Date.parse(key.lastUsedAt) < MINUTE_MS) return;
  await new Transaction()
    .expect('HGET', keys.apiKeys, keyHash, JSON.stringify(key))
    .add('HSET', keys.apiKeys, keyHash, JSON.stringify({ ...key, lastUsedAt: iso(now) }))
    .commit(db.redis, 'running-work');
}

/** Every key with its hash, oldest first. */
export async function readKeys(db: Database): Promise<{ keyHash: string; key: ApiKey }[]> {
  return Object.entries(await db.redis.hgetall(keys.apiKeys))
    .map(([keyHash, record]) => ({ keyHash, key: JSON.parse(record) as ApiKey }))
    .sort((first, second) => Date.parse(first.key.createdAt) - Date.parse(second.key.createdAt));
}

export async function deleteKey(db: Database, keyHash: string): Promise<void> {
  await new Transaction().add('HDEL', keys.apiKeys, keyHash).commit(db.redis, 'running-work');
}

/** The id is remembered for a while, so that a repeat can be told from a mistyped id. */
export async function revokeKey(db: Database, keyHash: string, id: string): Promise<void> {
  const step = new Transaction().add('HDEL', keys.apiKeys, keyHash).add('SET', keys.revokedKey(id), 1, 'PX', HOUR_MS);
  await step.commit(db.redis, 'running-work');
}

export async function wasRevokedLately(db: Database, id: string): Promise<boolean> {
  return (await db.redis.exists(keys.revokedKey(id))) === 1;
}
