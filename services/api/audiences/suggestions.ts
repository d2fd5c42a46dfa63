// The keys and values of tags and attributes that exist, for someone who writes a filter.
import type { App } from '../../../shared/config/config.ts';
import { instantIn, numberIn } from '../../../shared/domain/audiences/comparison.ts';
import type { Suggestions } from '../../../shared/domain/audiences/segment.ts';
import type { Profile } from '../../../shared/domain/packed/rows.ts';
import { MAX_TAGS, unpackTags } from '../../../shared/domain/packed/tags.ts';
import { isActive } from '../../../shared/domain/readers/record.ts';
import { readSample } from '../../../shared/store/subscribers/sample.ts';
import { readPlatformTotals } from '../../../shared/store/subscribers/totals.ts';
import type { Context } from '../context.ts';

const MAX_VALUES = 50;

function commonest(counts: Iterable<[string, number]>, most: number): string[] {
  const ranked = [...counts].sort(([, first], [, second]) => second - first);
  return ranked.slice(0, most).map(([name]) => name);
}

/** `readers` holds each reader's packed values. What only one of them has, such as an address, is private. */
function knownKeys(readers: string[]): Suggestions['tags'] {
  const holders = new Map<string, number>();
  const byKey = new Map<string, Map<string, number>>();
  for (const packed of readers) {
    for (const [key, value] of Object.entries(unpackTags(packed))) {
      const values = byKey.get(key) ?? new Map<string, number>();
      byKey.set(key, values.set(String(value), (values.get(String(value)) ?? 0) + 1));
      holders.set(key, (holders.get(key) ?? 0) + 1);
    }
  }
  return commonest(holders, MAX_TAGS).map((key) => {
    const values = [...(byKey.get(key) ?? [])];
    const areAll = (read: (value: string) => number): boolean => values.every(([text]) => !Number.isNaN(read(text)));
    const shared = values.filter(([, count]) => count > 1);
    const kind = areAll(numberIn) ? 'number' : areAll(instantIn) ? 'date' : 'text';
    return { key, kind, values: commonest(shared, MAX_VALUES) };
  });
}

export async function suggest({ store }: Context, app: App): Promise<Suggestions> {
  const sample = await readSample(store, app.name, await readPlatformTotals(store, app.name, app.rejected));
  // One device stands for each user, or a user with two would pass for two readers.
  const readers = new Map<string | Profile, Profile>();
  for (const { place, stretches } of sample) {
    for (const profile of stretches.flat()) {
      if (isActive(profile.state, app.rejected[place.platform])) readers.set(profile.userId || profile, profile);
    }
  }
  const profiles = [...readers.values()];
  return {
    tags: knownKeys(profiles.map(({ packedTags }) => packedTags)),
    attributes: knownKeys(profiles.map(({ packedAttributes }) => packedAttributes)),
  };
}
