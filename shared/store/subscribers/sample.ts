// A sample of an app's subscribers, from which any filter can be counted in the same short time at any size.

import { LRUCache } from 'lru-cache';
import type { Place } from '../../domain/audiences/selection.ts';
import { drawer } from '../../domain/common/digest.ts';
import type { Platform } from '../../domain/common/fields.ts';
import type { Profile } from '../../domain/packed/rows.ts';
import type { Database } from '../database.ts';
import { readIds } from './id-ranges.ts';
import { readProfiles } from './pages.ts';
import type { PlatformTotals } from './totals.ts';

/** The standard error of a count is then at most 0.33% of the app, so 1% is missed at worst once in 500 times. */
export const SAMPLE_SIZE = 24_000;
/** So that a small platform is not estimated from a handful. */
const LEAST_OF_PLATFORM = 1000;
const IDS_PER_READ = 1000;
/** A sample is drawn again in the background once it is no longer fresh, and is never used once it is too old. */
const FRESH_MS = 30_000;
const KEPT_MS = 120_000;
/** The share by which an app may grow or shrink before its sample is read again. */
const MAX_DRIFT = 0.001;

/** The sampled rows of one place, in order of id, inactive ones included. */
export interface PlaceSample {
  place: Place;
  stretches: Profile[][];
}

/** One id is drawn from each run of `step`. Neighbours are alike, so whole pages would tell far less. */
async function samplePlace(db: Database, place: Place, step: number): Promise<PlaceSample> {
  const ids = await readIds(db.redis, place);
  const draw = drawer('sample', place.app, place.platform, String(place.shard));
  function readStretch(from: number): Promise<Profile[]> {
    const drawn: number[] = [];
    for (let start = from; start < Math.min(ids.size, from + step * IDS_PER_READ); start += step) {
      const id = ids.at(start + Math.floor((draw(start) / 100) * step));
      if (id > ids.lastId) break;
      drawn.push(id);
    }
    return readProfiles(db.redis, place, drawn);
  }
  const reads = [];
  for (let from = 0; from < ids.size; from += step * IDS_PER_READ) reads.push(readStretch(from));
  return { place, stretches: await Promise.all(reads) };
}

function drawSample(db: Database, app: string, { active, platforms }: PlatformTotals): Promise<PlaceSample[]> {
  const places = (Object.entries(platforms) as [Platform, number][]).flatMap(([platform, size]) => {
    const step = Math.max(1, Math.floor(Math.min(active / SAMPLE_SIZE, size / LEAST_OF_PLATFORM)));
    return db.shards.map((shard) => samplePlace(db, { app, platform, shard }, step));
  });
  return Promise.all(places);
}

/** Whether the sample would be the whole app. */
export function isSmall({ active }: PlatformTotals): boolean {
  return active < 2 * SAMPLE_SIZE;
}

type Samples = LRUCache<string, { active: number; sample: PlaceSample[] }, PlatformTotals>;

const recent = new WeakMap<Database, Samples>();

function samplesOf(db: Database): Samples {
  const samples: Samples =
    recent.get(db) ??
    new LRUCache({
      ttl: KEPT_MS,
      ttlAutopurge: true,
      ignoreFetchAbort: true,
      fetchMethod: async (app, _old, { context }) => ({
        active: context.active,
        sample: await drawSample(db, app, context),
      }),
    });
  recent.set(db, samples);
  return samples;
}

/** A large app's sample is kept for a short while, since someone who types a filter asks many times in a row. */
export async function readSample(db: Database, app: string, totals: PlatformTotals): Promise<PlaceSample[]> {
  if (isSmall(totals)) return drawSample(db, app, totals);
  const samples = samplesOf(db);
  const fits = Math.abs((samples.peek(app)?.active ?? 0) - totals.active) <= totals.active * MAX_DRIFT;
  const isFresh = fits && samples.getRemainingTTL(app) > KEPT_MS - FRESH_MS;
  return (await samples.forceFetch(app, { context: totals, forceRefresh: !isFresh, allowStale: fits })).sample;
}
