import fc from 'fast-check';
import { expect, test } from 'vitest';
import { drawer } from '../../shared/domain/common/digest.ts';
import { Split } from '../../shared/store/backup/split.ts';
import { IdRuns } from '../../shared/store/subscribers/id-runs.ts';

const idsIn = ({ afterId, lastId }) => Array.from({ length: lastId - afterId }, (_unused, at) => afterId + 1 + at);

/** A counter that has given out some ids after each jump, and those ids. */
const counters = fc
  .array(fc.tuple(fc.constantFrom(0, 1, 7, 2 ** 32, 9e12), fc.nat(40)), { maxLength: 6 })
  .map((turns) => {
    const [jumps, given] = [[], []];
    let lastId = 0;
    for (const [length, count] of turns) {
      if (length > 0) jumps.unshift({ afterId: lastId, lastId: lastId + length });
      given.push(...idsIn({ afterId: lastId + length, lastId: lastId + length + count }));
      lastId += length + count;
    }
    return { range: { afterId: 0, lastId }, jumps, given };
  });

test('steps, chunks and ranks cover exactly the ids that were given out', () => {
  fc.assert(
    fc.property(counters, fc.integer({ min: 1, max: 30 }), fc.nat(50), ({ range, jumps, given }, size, skipped) => {
      const wanted = given.slice(skipped + 1);
      const ids = IdRuns.around(range, jumps).between(given[skipped] ?? Infinity);
      const steps = [...ids.steps(size)].map(idsIn);
      expect([steps.flat(), ids.size]).toEqual([wanted, wanted.length]);
      for (const step of steps) expect(new Set(step.map((id) => Math.floor(id / size))).size).toBe(1);
      expect([...ids.chunks(size)]).toEqual([...new Set(wanted.map((id) => Math.floor(id / size)))]);
      expect([...wanted, 0].map((_id, rank) => ids.at(rank))).toEqual([...wanted, Infinity]);
    }),
  );
});

test('a split gives each shard as many of the ids that were given out', () => {
  const place = { app: 'news', platform: 'ios', shard: 0 };
  fc.assert(
    fc.property(counters, fc.integer({ min: 1, max: 9 }), ({ range, jumps, given }, shards) => {
      const split = new Split(1, 1, shards);
      split.noteRange(place, range, jumps);
      const parts = split.byShard(place, given, Number);
      for (const { shard, ids } of split.runsOf(place)) {
        expect(ids.runs.flatMap(idsIn)).toEqual(parts.get(shard) ?? []);
        expect(ids.size).toBeLessThanOrEqual(Math.ceil(given.length / shards));
      }
    }),
  );
});

test('ids that share their low 32 bits draw apart, and smaller ids draw as they always have', () => {
  const draw = drawer('seed');
  expect(new Set([0, 1, 2, 3].map((high) => draw(high * 2 ** 32 + 17))).size).toBe(4);
  expect([draw(17), draw(2 ** 32 - 1)]).toEqual([66.11825742293149, 27.85970561672002]);
});
