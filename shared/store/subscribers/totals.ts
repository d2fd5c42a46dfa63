// Counts of subscribers, kept in step with every write so that showing them needs no scan.
import { Counter } from '../../domain/common/counter.ts';
import type { Platform } from '../../domain/common/fields.ts';
import { unpackClock } from '../../domain/packed/clock-column.ts';
import { addTo, type Ledger } from '../../domain/packed/ledger.ts';
import { type Profile, unpackTopics } from '../../domain/packed/rows.ts';
import { ACTIVE, inactiveReason, isActive } from '../../domain/readers/record.ts';
import type { Totals } from '../../domain/reports/reports.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { numberPairs, Transaction } from '../redis/transaction.ts';

type Facet = 'states' | 'timezones' | 'locales' | 'appVersions' | 'topics' | 'heldTopics';

/** Only the commonest values of a facet are reported. */
const MAX_VALUES = 500;

/** Sums what many rows change in the totals. Values stay packed until the end, since most rows share theirs. */
export class TotalsChange {
  private readonly states: Partial<Record<Platform, Counter>> = {};
  private readonly clocks = new Counter();
  private readonly locales = new Counter();
  private readonly appVersions = new Counter();
  private readonly topics = new Counter();
  /** Those of retired and opted-out subscribers, which take the same room. */
  private readonly idleTopics = new Counter();

  count(platform: Platform, profile: Profile, amount: number): void {
    this.states[platform] ??= new Counter();
    const { state, clock, locale, appVersion, packedTopics, provider } = profile;
    this.states[platform].add(provider ? `${state} ${provider}` : state, amount);
    if (state !== ACTIVE) {
      this.idleTopics.add(packedTopics, amount);
      return;
    }
    this.clocks.add(clock, amount);
    this.locales.add(locale, amount);
    this.appVersions.add(appVersion, amount);
    this.topics.add(packedTopics, amount);
  }

  addTo(transaction: Transaction, app: string, shard: number): Transaction {
    const write = (facet: Facet, packed: Iterable<[string, number]>, unpack = (value: string) => [value]): void => {
      const counts = new Counter();
      for (const [values, amount] of packed) for (const value of unpack(values)) counts.add(value, amount);
      const key = keys.totals(app, shard, facet);
      const changes = [...counts].filter(([value, amount]) => value && amount !== 0);
      for (const [value, amount] of changes) transaction.add('ZINCRBY', key, amount, value);
      if (changes.some(([, amount]) => amount < 0)) transaction.add('ZREMRANGEBYSCORE', key, '-inf', 0);
    };
    for (const [platform, states] of Object.entries(this.states)) {
      write('states', states, (state) => [`${platform} ${state}`]);
    }
    write('timezones', this.clocks, (clock) => [unpackClock(clock).timezone ?? '']);
    write('locales', this.locales);
    write('appVersions', this.appVersions);
    write('topics', this.topics, unpackTopics);
    write('heldTopics', [...this.topics, ...this.idleTopics], unpackTopics);
    return transaction;
  }
}

async function readFacet(db: Database, app: string, facet: Facet): Promise<Ledger> {
  const lists = await Promise.all(
    db.shards.map((shard) => db.redis.zrevrange(keys.totals(app, shard, facet), 0, MAX_VALUES - 1, 'WITHSCORES')),
  );
  const sum: Ledger = Object.create(null);
  for (const [value, count] of numberPairs(lists.flat(2))) addTo(sum, value, count);
  const commonest = Object.entries(sum).sort(([, first], [, second]) => second - first);
  return Object.fromEntries(commonest.slice(0, MAX_VALUES));
}

export type RejectedStates = Partial<Record<Platform, string>>;

export interface PlatformTotals extends Pick<Totals, 'active' | 'optedOut' | 'retired' | 'platforms'> {
  /** Active subscribers by platform and `provider`. Read it with `countActive`. */
  byProvider: Ledger;
}

/** `provider` is empty for the platform's own. */
export function countActive({ byProvider }: PlatformTotals, platform: Platform, provider: string): number {
  return byProvider[`${platform} ${provider}`] ?? 0;
}

export async function readPlatformTotals(db: Database, app: string, rejected: RejectedStates): Promise<PlatformTotals> {
  const totals = { active: 0, optedOut: 0, retired: 0, platforms: {}, byProvider: {} };
  for (const [value, count] of Object.entries(await readFacet(db, app, 'states'))) {
    const [platform, state, provider = ''] = value.split(' ') as [Platform, string, string?];
    const active = isActive(state, rejected[platform]);
    totals[active ? 'active' : inactiveReason(state)] += count;
    if (!active) continue;
    addTo(totals.platforms, platform, count);
    addTo(totals.byProvider, `${platform} ${provider}`, count);
  }
  return totals;
}

/** In any state. */
export async function holdsFcmIphones(db: Database, app: string): Promise<boolean> {
  return Object.keys(await readFacet(db, app, 'states')).some((value) => /^ios \S+ fcm$/.test(value));
}

export async function readTotals(db: Database, app: string, rejected: RejectedStates): Promise<Totals> {
  const [{ byProvider: _internal, ...platforms }, timezones, locales, appVersions, topics] = await Promise.all([
    readPlatformTotals(db, app, rejected),
    readFacet(db, app, 'timezones'),
    readFacet(db, app, 'locales'),
    readFacet(db, app, 'appVersions'),
    readFacet(db, app, 'topics'),
  ]);
  return { ...platforms, timezones, locales, appVersions, topics };
}

/** Memberships of these topics, so a subscriber on two of them counts twice. */
export async function countTopicMembers(db: Database, app: string, topics: string[]): Promise<number> {
  const replies = await Promise.all(
    db.shards.map((shard) =>
      new Transaction().add('ZMSCORE', keys.totals(app, shard, 'topics'), ...topics).replies<string[]>(db.redis),
    ),
  );
  return replies.flat(2).reduce((sum, count) => sum + Number(count), 0);
}

/** Which of these topics no subscriber has, and how many different topics the fullest shard holds. */
export async function findNewTopics(
  db: Database,
  app: string,
  topics: string[],
): Promise<{ unknown: Set<string>; held: number }> {
  const found = { unknown: new Set(topics), held: 0 };
  await Promise.all(
    db.shards.map(async (shard) => {
      const key = keys.totals(app, shard, 'heldTopics');
      const [held, counts] = await Promise.all([db.redis.zcard(key), db.redis.zmscore(key, topics)]);
      found.held = Math.max(found.held, held);
      for (const [position, topic] of topics.entries()) if (counts[position]) found.unknown.delete(topic);
    }),
  );
  return found;
}

/** The zones that active subscribers have given. */
export async function readZones(db: Database, app: string): Promise<string[]> {
  return Object.keys(await readFacet(db, app, 'timezones'));
}
