// Counts of subscribers, kept in step with every write so that showing them needs no scan.
// Whether a rejected token is active depends on the app's present set-up. So those rejected under each set-up are
// counted as a group of their own, which a read adds to the active ones once that set-up has been changed.
import { Counter } from '../../domain/common/counter.ts';
import type { Platform } from '../../domain/common/fields.ts';
import { sum } from '../../domain/common/values.ts';
import { unpackClock } from '../../domain/packed/clock-column.ts';
import { addTo, type Ledger } from '../../domain/packed/ledger.ts';
import { type Profile, unpackTopics } from '../../domain/packed/rows.ts';
import { ACTIVE, inactiveReason, isActive, isRejected } from '../../domain/readers/record.ts';
import type { Totals } from '../../domain/reports/reports.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { numberPairs, Transaction } from '../redis/transaction.ts';
import { NO_ZONE } from './id-lists.ts';

const DETAILS = ['timezones', 'locales', 'appVersions', 'topics'] as const;
type Detail = (typeof DETAILS)[number];
type Facet = 'states' | 'heldTopics' | Detail;

export type RejectedStates = Partial<Record<Platform, string>>;

/** Only the commonest values of a facet are reported. */
const MAX_VALUES = 500;

/** A group's name is the end of its keys. */
const ACTIVE_GROUP = '';
const rejectedGroup = (platform: string, state: string): string => `:${platform}:${state}`;

const UNPACK: Partial<Record<Facet, (packed: string) => string[]>> = {
  timezones: (clock) => [unpackClock(clock).timezone ?? ''],
  topics: unpackTopics,
  heldTopics: unpackTopics,
};

function addCounts(transaction: Transaction, key: string, facet: Facet, packed: Iterable<[string, number]>): void {
  const counts = new Counter();
  for (const [values, amount] of packed)
    for (const value of UNPACK[facet]?.(values) ?? [values]) counts.add(value, amount);
  const changes = [...counts].filter(([value, amount]) => value && amount !== 0);
  for (const [value, amount] of changes) transaction.add('ZINCRBY', key, amount, value);
  if (changes.some(([, amount]) => amount < 0)) transaction.add('ZREMRANGEBYSCORE', key, '-inf', 0);
}

/** Sums what many rows change in the totals. Values stay packed until the end, since most rows share theirs. */
export class TotalsChange {
  private readonly states: Partial<Record<Platform, Counter>> = {};
  private readonly groups = new Map<string, Record<Detail, Counter>>();
  /** The topics of subscribers in no group, which take the same room. */
  private readonly idleTopics = new Counter();

  count(platform: Platform, profile: Profile, amount: number): void {
    this.states[platform] ??= new Counter();
    const { state, clock, locale, appVersion, packedTopics, provider } = profile;
    this.states[platform].add(provider ? `${state} ${provider}` : state, amount);
    if (state !== ACTIVE && !isRejected(state)) {
      this.idleTopics.add(packedTopics, amount);
      return;
    }
    const name = state === ACTIVE ? ACTIVE_GROUP : rejectedGroup(platform, state);
    let group = this.groups.get(name);
    if (!group) {
      group = { timezones: new Counter(), locales: new Counter(), appVersions: new Counter(), topics: new Counter() };
      this.groups.set(name, group);
    }
    group.timezones.add(clock, amount);
    group.locales.add(locale, amount);
    group.appVersions.add(appVersion, amount);
    group.topics.add(packedTopics, amount);
  }

  addTo(transaction: Transaction, app: string, shard: number): Transaction {
    const states = Object.entries(this.states).flatMap(([platform, counts]) =>
      [...counts].map(([state, amount]): [string, number] => [`${platform} ${state}`, amount]),
    );
    addCounts(transaction, keys.totals(app, shard, 'states'), 'states', states);
    const held = [...this.idleTopics].concat(...[...this.groups.values()].map(({ topics }) => [...topics]));
    addCounts(transaction, keys.totals(app, shard, 'heldTopics'), 'heldTopics', held);
    return this.addDetailsTo(transaction, app, shard);
  }

  /** With `replaces`, what was counted here is all that its groups hold. */
  addDetailsTo(transaction: Transaction, app: string, shard: number, replaces = false): Transaction {
    for (const [name, group] of this.groups) {
      for (const detail of DETAILS) {
        const key = keys.totals(app, shard, detail + name);
        addCounts(replaces ? transaction.add('DEL', key) : transaction, key, detail, group[detail]);
      }
    }
    return transaction;
  }
}

function keysOf(db: Database, app: string, facet: Facet, groups: string[]): string[] {
  return db.shards.flatMap((shard) => groups.map((group) => keys.totals(app, shard, facet + group)));
}

async function readFacet(db: Database, app: string, facet: Facet, groups = [ACTIVE_GROUP]): Promise<Ledger> {
  const lists = await Promise.all(
    keysOf(db, app, facet, groups).map((key) => db.redis.zrevrange(key, 0, MAX_VALUES - 1, 'WITHSCORES')),
  );
  const sum: Ledger = Object.create(null);
  for (const [value, count] of numberPairs(lists.flat(2))) addTo(sum, value, count);
  const commonest = Object.entries(sum).sort(([, first], [, second]) => second - first);
  return Object.fromEntries(commonest.slice(0, MAX_VALUES));
}

export interface PlatformTotals extends Pick<Totals, 'active' | 'optedOut' | 'retired' | 'platforms'> {
  /** Active subscribers by platform and `provider`. Read it with `countActive`. */
  byProvider: Ledger;
  /** The groups whose subscribers are active. */
  groups: string[];
}

/** `provider` is empty for the platform's own. */
export function countActive({ byProvider }: PlatformTotals, platform: Platform, provider: string): number {
  return byProvider[`${platform} ${provider}`] ?? 0;
}

export async function readPlatformTotals(db: Database, app: string, rejected: RejectedStates): Promise<PlatformTotals> {
  const totals = { active: 0, optedOut: 0, retired: 0, platforms: {}, byProvider: {} };
  const groups = new Set([ACTIVE_GROUP]);
  for (const [value, count] of Object.entries(await readFacet(db, app, 'states'))) {
    const [platform, state, provider = ''] = value.split(' ') as [Platform, string, string?];
    const active = isActive(state, rejected[platform]);
    totals[active ? 'active' : inactiveReason(state)] += count;
    if (!active) continue;
    addTo(totals.platforms, platform, count);
    addTo(totals.byProvider, `${platform} ${provider}`, count);
    if (isRejected(state)) groups.add(rejectedGroup(platform, state));
  }
  return { ...totals, groups: [...groups] };
}

/** In any state. */
export async function holdsFcmIphones(db: Database, app: string): Promise<boolean> {
  return Object.keys(await readFacet(db, app, 'states')).some((value) => /^ios \S+ fcm$/.test(value));
}

export async function readTotals(db: Database, app: string, rejected: RejectedStates): Promise<Totals> {
  const { byProvider: _internal, groups, ...platforms } = await readPlatformTotals(db, app, rejected);
  const [timezones = {}, locales = {}, appVersions = {}, topics = {}] = await Promise.all(
    DETAILS.map((detail) => readFacet(db, app, detail, groups)),
  );
  return { ...platforms, timezones, locales, appVersions, topics };
}

/** Memberships of these topics, so a subscriber on two of them counts twice. */
export async function countTopicMembers(
  db: Database,
  app: string,
  { groups }: PlatformTotals,
  topics: string[],
): Promise<number> {
  const replies = await Promise.all(
    keysOf(db, app, 'topics', groups).map((key) =>
      new Transaction().add('ZMSCORE', key, ...topics).replies<string[]>(db.redis),
    ),
  );
  return replies.flat(2).reduce((sum, count) => sum + Number(count), 0);
}

/** Which of these topics no subscriber has, and how many different topics the fullest shard holds besides `exempt`. */
export async function findNewTopics(
  db: Database,
  app: string,
  topics: string[],
  exempt: string[] = [],
): Promise<{ unknown: Set<string>; held: number }> {
  const found = { unknown: new Set(topics), held: 0 };
  await Promise.all(
    db.shards.map(async (shard) => {
      const key = keys.totals(app, shard, 'heldTopics');
      const [held, counts] = await Promise.all([db.redis.zcard(key), db.redis.zmscore(key, [...topics, ...exempt])]);
      found.held = Math.max(found.held, held - counts.slice(topics.length).filter(Boolean).length);
      for (const [position, topic] of topics.entries()) if (counts[position]) found.unknown.delete(topic);
    }),
  );
  return found;
}

/** How many active subscribers each stored zone has. `NO_ZONE` is the rest, so a write under way can put it off. */
export async function readZoneSizes(db: Database, app: string, rejected: RejectedStates): Promise<Map<string, number>> {
  const { active, groups } = await readPlatformTotals(db, app, rejected);
  const lists = await Promise.all(
    keysOf(db, app, 'timezones', groups).map((key) => db.redis.zrange(key, 0, '-1', 'WITHSCORES')),
  );
  const sizes = new Counter();
  for (const [zone, count] of numberPairs(lists.flat(2))) sizes.add(zone, count);
  sizes.add(NO_ZONE, active - sum([...sizes].map(([, count]) => count)));
  return new Map([...sizes].filter(([, count]) => count > 0));
}
