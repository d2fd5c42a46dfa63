// The ids that a place has given out. Its counter jumps after a failover or a restore, so they lie in runs that can be
// billions apart. Whatever walks, counts or divides ids does so through this, and so never meets a jump.

/** The ids above `afterId`, up to `lastId`. */
export interface IdRange {
  afterId: number;
  lastId: number;
}

export class IdRuns {
  /** In order, and none is empty. */
  readonly runs: IdRange[];
  /** How many ids there are. */
  readonly size: number;
  /** The highest, or 0. */
  readonly lastId: number;

  constructor(runs: IdRange[]) {
    this.runs = runs.filter(({ afterId, lastId }) => afterId < lastId);
    this.size = this.runs.reduce((sum, { afterId, lastId }) => sum + lastId - afterId, 0);
    this.lastId = this.runs.at(-1)?.lastId ?? 0;
  }

  /** The ids of `range` that are in none of `jumps`. */
  static around(range: IdRange, jumps: IdRange[]): IdRuns {
    const sorted = jumps.toSorted((one, other) => one.afterId - other.afterId);
    const runs = [0, ...sorted.map(({ lastId }) => lastId)].map((afterId, at) => ({
      afterId,
      lastId: sorted[at]?.afterId ?? Infinity,
    }));
    return new IdRuns(runs).between(range.afterId, range.lastId);
  }

  /** The ranges of `range` that hold none of these ids. */
  jumpsIn(range: IdRange): IdRange[] {
    return IdRuns.around(range, this.runs).runs;
  }

  between(afterId: number, lastId = Infinity): IdRuns {
    return new IdRuns(
      this.runs.map((run) => ({ afterId: Math.max(run.afterId, afterId), lastId: Math.min(run.lastId, lastId) })),
    );
  }

  /** The id that has `rank` others before it, or Infinity if there are not so many. */
  at(rank: number): number {
    let left = rank;
    for (const { afterId, lastId } of this.runs) {
      if (left < lastId - afterId) return afterId + 1 + left;
      left -= lastId - afterId;
    }
    return Infinity;
  }

  /** Ranges that each lie between two multiples of `size`, so that none has a part in two pages or chunks of that size. */
  *steps(size: number): Generator<IdRange> {
    for (const run of this.runs) {
      for (let { afterId } = run; afterId < run.lastId; ) {
        const lastId = Math.min(run.lastId, afterId + size - ((afterId + 1) % size));
        yield { afterId, lastId };
        afterId = lastId;
      }
    }
  }

  /** The number of each page or chunk of `size` ids that holds any of these. */
  *chunks(size: number): Generator<number> {
    let previous: number | undefined;
    for (const { lastId } of this.steps(size)) {
      const chunk = Math.floor(lastId / size);
      if (chunk !== previous) yield chunk;
      previous = chunk;
    }
  }
}
