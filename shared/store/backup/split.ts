// How a restore spreads each shard over several. A subscriber keeps their id, so outcomes, jobs and the draws of a test
// still mean the same people. Only the shard changes: each of the new ones gets a run of the old one's ids.
import type { Place } from '../../domain/audiences/selection.ts';
import { groupBy } from '../../domain/common/values.ts';
import type { IdRange } from '../subscribers/id-ranges.ts';
import type { Location } from '../subscribers/indexes.ts';

export interface Run extends IdRange {
  shard: number;
}

const NO_IDS: IdRange = { afterId: 0, lastId: 0 };

const nameOf = ({ app, platform, shard }: Place): string => `${app} ${platform} ${shard}`;

export class Split {
  /** The shard count before any split. */
  readonly firstShards: number;
  /** The backup's shard count. */
  readonly from: number;
  /** A multiple of it. */
  readonly to: number;
  private readonly ranges = new Map<string, IdRange>();

  /** Shards can be split but not joined, since two of them use the same ids. So `atLeast` is rounded up. */
  constructor(firstShards: number, from: number, atLeast: number) {
    this.firstShards = firstShards;
    this.from = from;
    this.to = from * Math.ceil(atLeast / from);
  }

  noteRange(place: Place, range: IdRange): void {
    this.ranges.set(nameOf(place), range);
  }

  /** The shards that one becomes, itself first. */
  shardsOf(shard: number): number[] {
    return Array.from({ length: this.to / this.from }, (_unused, part) => shard + part * this.from);
  }

  /** The old shard keeps the highest ids, so it never gives a moved subscriber's id to another. */
  runsOf(place: Place): Run[] {
    const { afterId, lastId } = this.ranges.get(nameOf(place)) ?? NO_IDS;
    const shards = this.shardsOf(place.shard);
    const size = Math.ceil((lastId - afterId) / shards.length);
    return shards.map((shard, part) => {
      const end = lastId - part * size;
      return part > 0 && end <= afterId
        ? { shard, ...NO_IDS }
        : { shard, afterId: Math.max(afterId, end - size), lastId: end };
    });
  }

  shardOf(location: Location): number {
    return [...this.byShard(location, [location.id], Number).keys()][0] as number;
  }

  /** Sorts one place's items by the shard that their subscriber goes to. */
  byShard<Item>(place: Place, items: Item[], idOf: (item: Item) => number): Map<number, Item[]> {
    const runs = this.runsOf(place);
    return groupBy(items, (item) => {
      const id = idOf(item);
      return (runs.find(({ afterId, lastId }) => id > afterId && id <= lastId) ?? place).shard;
    });
  }
}
