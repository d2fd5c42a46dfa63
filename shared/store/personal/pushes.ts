// Requests for personal pushes. A request has one record, and its pushes wait by reference in the standing lanes.

import { HOUR_MS } from '../../domain/common/clock.ts';
import type { Platform } from '../../domain/common/fields.ts';
import type { Message } from '../../domain/messages/message.ts';
import type { Database } from '../database.ts';
import { keys, type Lane } from '../keys.ts';
import { recallWakeup } from '../nodes/doorbell.ts';
import { repliesTo } from '../redis/pipelined.ts';
import { Transaction } from '../redis/transaction.ts';
import type { Location } from '../subscribers/indexes.ts';
import { jobsOf, laneAt, packItems, STANDING, unpackItems } from '../tubes/jobs.ts';
import { type Entry, put } from '../tubes/tubes.ts';

/** Labels that only personal pushes get in their logs, since their lanes' ledgers are shared by all requests. */
export const BURIED = 'buried';
export const REPEATED = 'repeated';

const CLAIM_MS = HOUR_MS;

export interface Terms {
  ttlSeconds: number;
  quietHours: 'defer' | 'skip' | 'ignore';
  createdAt: number;
  expiresAt: number;
  /** When the record and its logs are removed. */
  keptUntil: number;
}

export interface PersonalPush {
  message: Message;
  collapseId: string;
  /** A digest of the user that it was addressed to, who must still be signed in on the device. */
  user?: string;
}

/** One device of one push, whose place in the request is `position`. */
export type Recipient = [platform: Platform, shard: number, subscriberId: number, position: number];

export interface PushRequest {
  id: string;
  terms: Terms;
  recipients: Recipient[];
  /** The shard count at the time, which a restore may since have multiplied. */
  shards: number;
}

/** What stands for a recipient in a job. `index` is its place among the request's recipients. */
export interface Reference {
  request: string;
  index: number;
  position: number;
  subscriberId: number;
}

export function packReference({ request, index, position, subscriberId }: Reference): string {
  return `${request} ${index} ${position} ${subscriberId}`;
}

export function unpackReference(item: string): Reference {
  const [request = '', index, position, subscriberId] = item.split(' ');
  return { request, index: Number(index), position: Number(position), subscriberId: Number(subscriberId) };
}

export function stageRequest(
  step: Transaction,
  app: string,
  { id, ...head }: PushRequest,
  pushes: PersonalPush[],
  now: number,
): Transaction {
  const key = keys.pushes(app, id);
  const { terms, recipients, shards } = head;
  step.collect('HSET', key, 'terms', JSON.stringify(terms), 'recipients', JSON.stringify(recipients));
  step.collect('HSET', key, 'shards', String(shards));
  for (const position of new Set(recipients.map((recipient) => recipient[3]))) {
    step.collect('HSET', key, String(position), JSON.stringify(pushes[position]));
  }
  return step.add('PEXPIRE', key, Math.max(1, terms.keptUntil - now));
}

/** The places of a device among a request's recipients. */
export function indexesOf({ recipients, shards }: PushRequest, location: Location): number[] {
  return recipients.flatMap(([platform, shard, id], index) =>
    platform === location.platform && id === location.id && shard === location.shard % shards ? index : [],
  );
}

/** What an idempotency key is tied to. */
export interface KeyClaim {
  id: string;
  fingerprint: string;
}

const claimText = ({ fingerprint, id }: KeyClaim): string => `${fingerprint} ${id}`;

export async function readClaim(db: Database, key: string): Promise<KeyClaim | undefined> {
  const [fingerprint, id] = (await db.redis.get(keys.pushRequest(key)))?.split(' ') ?? [];
  return fingerprint && id ? { fingerprint, id } : undefined;
}

/** Goes into the step that stores the request, so that a failover keeps both or neither. It fails if `before` is out of date. */
export function stageClaim(step: Transaction, key: string, before: KeyClaim | undefined, claim: KeyClaim): void {
  step
    .expect('GET', keys.pushRequest(key), '', before && claimText(before))
    .add('SET', keys.pushRequest(key), claimText(claim), 'PX', CLAIM_MS);
}

/** Puts the requests' pushes into their lanes. A request's log is its receipt, so a repeat fills only what was missed. */
export async function enqueue(db: Database, app: string, requests: PushRequest[]): Promise<void> {
  const byLane = new Map<string, { lane: Lane; entries: Entry[] }>();
  for (const { id: request, terms, recipients } of requests) {
    const items = new Map<string, string[]>();
    recipients.forEach(([platform, shard, subscriberId, position], index) => {
      const name = platform + shard;
      if (!byLane.has(name)) byLane.set(name, { lane: laneAt({ app, platform, shard }, STANDING), entries: [] });
      if (!items.has(name)) items.set(name, []);
      items.get(name)?.push(packReference({ request, index, position, subscriberId }));
    });
    for (const [name, { lane, entries }] of byLane) {
      const here = items.get(name);
      const keepMs = Math.max(1, terms.keptUntil - db.clock.now());
      if (here) entries.push({ jobs: jobsOf(here), receipt: { key: keys.marks(lane, request), keepMs } });
    }
  }
  await Promise.all([...byLane.values()].map(({ lane, entries }) => put(db, lane, entries, 'new-work')));
}

export interface StoredRequest extends PushRequest {
  isCancelled: boolean;
  /** The indexes of the recipients who opened their push, each with the button that they pressed, or else ''. */
  opened: Map<number, string>;
}

export async function readRequest(db: Database, app: string, id: string): Promise<StoredRequest | undefined> {
  const [[terms, recipients, shards, cancelled], opened] = await Promise.all([
    db.redis.hmget(keys.pushes(app, id), 'terms', 'recipients', 'shards', 'cancelled'),
    db.redis.hgetall(keys.pushOpeners(app, id)),
  ]);
  if (!terms || !recipients) return undefined;
  return {
    id,
    terms: JSON.parse(terms),
    recipients: JSON.parse(recipients),
    shards: Number(shards),
    isCancelled: Boolean(cancelled),
    opened: new Map(Object.entries(opened).map(([index, button]) => [Number(index), button])),
  };
}

/** What a worker needs of a request, with only the pushes that it has in hand. */
export interface Excerpt {
  terms: Terms;
  isCancelled: boolean;
  pushes: Map<number, string>;
}

/** `wanted` has the positions to read of each request. One that has been removed is left out. */
export async function readExcerpts(
  db: Database,
  app: string,
  wanted: Map<string, number[]>,
): Promise<Map<string, Excerpt>> {
  const pipeline = db.redis.pipeline();
  for (const [id, positions] of wanted)
    pipeline.hmget(keys.pushes(app, id), 'terms', 'cancelled', ...positions.map(String));
  const replies = await repliesTo<(string | null)[]>(pipeline);
  const excerpts = new Map<string, Excerpt>();
  [...wanted].forEach(([id, positions], at) => {
    const [terms, cancelled, ...texts] = replies[at] ?? [];
    const pushes = new Map(positions.map((position, index) => [position, texts[index] ?? '']));
    if (terms) excerpts.set(id, { terms: JSON.parse(terms), isCancelled: Boolean(cancelled), pushes });
  });
  return excerpts;
}

export async function readPush(
  db: Database,
  app: string,
  id: string,
  position: number,
): Promise<PersonalPush | undefined> {
  const text = await db.redis.hget(keys.pushes(app, id), String(position));
  return text ? JSON.parse(text) : undefined;
}

export async function cancelRequest(db: Database, app: string, { id, terms }: PushRequest): Promise<void> {
  await new Transaction()
    .expect('HGET', keys.pushes(app, id), 'terms', JSON.stringify(terms))
    .add('HSET', keys.pushes(app, id), 'cancelled', 1)
    .publish(recallWakeup(app))
    .commit(db.redis, 'running-work');
}

/** A recipient's first open is the one that counts. */
export async function recordPushOpen(
  db: Database,
  app: string,
  { id, terms }: PushRequest,
  index: number,
  button = '',
): Promise<void> {
  await new Transaction()
    .add('HSETNX', keys.pushOpeners(app, id), index, button)
    .add('PEXPIRE', keys.pushOpeners(app, id), Math.max(1, terms.keptUntil - db.clock.now()))
    .commit(db.redis, 'new-work');
}

/** A line of a request's log, which gives some recipients a label. */
export function logLine(label: string, indexes: number[]): string {
  return `${packItems(indexes)} ${label}\n`;
}

export function lanesOfRequest(db: Database, app: string, { recipients }: PushRequest): Lane[] {
  const platforms = [...new Set(recipients.map(([platform]) => platform))];
  return platforms.flatMap((platform) => db.shards.map((shard) => laneAt({ app, platform, shard }, STANDING)));
}

/** Every label that a recipient has been given, oldest first. */
export async function readLabels(db: Database, app: string, request: PushRequest): Promise<string[][]> {
  const logs = await Promise.all(
    lanesOfRequest(db, app, request).map((lane) => db.redis.get(keys.marks(lane, request.id))),
  );
  const labels = request.recipients.map((): string[] => []);
  for (const [, indexes = '', label = ''] of logs.join('').matchAll(/^(\S+) (.*)$/gm)) {
    for (const index of unpackItems<number>(indexes)) labels[index]?.push(label);
  }
  return labels;
}
