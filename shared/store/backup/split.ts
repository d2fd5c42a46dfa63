// How a restore spreads each shard over several. A subscriber keeps their id, so outcomes, jobs and the draws of a test
// still mean the same people. Only the shard changes: each of the new ones gets a run of the old one's ids.
import type { Place } from '../../domain/audiences/selection.ts';
import { groupBy } from '../../domain/common/values.ts';
import { type IdRange, IdRuns } from '../subscribers/id-runs.ts';
import type { Location } from '../subscribers/indexes.ts';

export interface Run extends IdRange {
  shard: number;
  /** Those of its range that were given out. */
  ids: IdRuns;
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
  private readonly runs = new Map<string, Run[]>();

  /** Shards can be split but not joined, since two of them use the same ids. So `atLeast` is rounded up. */
  constructor(firstShards: number, from: number, atLeast: number) {
    this.firstShards = firstShards;
    this.from = from;
    this.to = from * Math.ceil(atLeast / from);
  }

  noteRange(place: Place, range: IdRange, jumps: IdRange[]): void {
    this.runs.set(nameOf(place), this.divide(place, range, jumps));
  }

  /** The shards that one becomes, itself first. */
  shardsOf(shard: number): number[] {
    return Array.from({ length: this.to / this.from }, (_unused, part) => shard + part * this.from);
  }

  /** Each gets as many of the ids that were given out. The old shard keeps the highest, so `moved` need only look down. */
  private divide(place: Place, range: IdRange, jumps: IdRange[]): Run[] {
    const all = IdRuns.around(range, jumps);
    const shards = this.shardsOf(place.shard);
    const size = Math.ceil(all.size / shards.length);
    const endOf = (part: number): number => {
      const left = all.size - part * size;
      return left > 0 ? all.at(left - 1) : range.afterId;
    };
    return shards.map((shard, part) => {
      const afterId = endOf(part + 1);
      const lastId = part === 0 ? range.lastId : endOf(part);
      const bounds = part > 0 && lastId === afterId ? NO_IDS : { afterId, lastId };
      return { shard, ...bounds, ids: all.between(afterId, lastId) };
    });
  }

  runsOf(place: Place): Run[] {
    return this.runs.get(nameOf(place)) ?? this.divide(place, NO_IDS, []);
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
