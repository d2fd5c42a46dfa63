// What the devices of one page have been sent, as lines that are tagged with a story.
// A device's pushes are counted by story, so a line that is written twice, or a push that is sent twice, counts once.
import { windowMs } from '../../domain/broadcasts/caps.ts';
import type { Cap } from '../../domain/common/fields.ts';
import { groupBy } from '../../domain/common/values.ts';
import { CHUNK_IDS, eachRun } from '../../domain/packed/id-sets.ts';
import type { Line } from './lines.ts';

/** It divides a chunk of marks. A larger page would spend less on each line's head, and make a small batch read more. */
export const CAP_PAGE_IDS = 4096;

export const capPageOf = (id: number): number => Math.floor(id / CAP_PAGE_IDS);

/** For each of `ids`, which are of one page, whether one more push at its time would break a cap. */
export function findFull(lines: Line[], caps: Cap[], story: string, ids: number[], times: number[]): boolean[] {
  const offsets = ids.map((id) => id % CHUNK_IDS);
  const lowest = Math.min(...offsets);
  const highest = Math.max(...offsets);
  const span = highest - lowest + 1;
  const timeOf = new Float64Array(span).fill(Infinity);
  offsets.forEach((offset, position) => {
    timeOf[offset - lowest] = times[position] as number;
  });
  const visit = ({ set }: Line, each: (place: number) => void): void =>
    eachRun(
      set,
      (first, last) => {
        for (let at = Math.max(first, lowest); at <= last && at <= highest; at++) each(at - lowest);
      },
      highest,
    );

  const byStory = groupBy(lines, (line) => line.tag);
  const isFull = new Uint8Array(span);
  for (const cap of caps) {
    if (byStory.size < cap.max) continue;
    const lengthMs = windowMs(cap);
    const used = new Uint32Array(span);
    const countedFor = new Uint32Array(span);
    [...byStory.values()].forEach((ofStory, index) => {
      for (const line of ofStory) {
        visit(line, (place) => {
          if (countedFor[place] === index + 1 || line.at + lengthMs <= (timeOf[place] as number)) return;
          countedFor[place] = index + 1;
          used[place] = (used[place] as number) + 1;
          if ((used[place] as number) >= cap.max) isFull[place] = 1;
        });
      }
    });
  }
  // These have paid for this story already.
  for (const line of byStory.get(story) ?? []) {
    visit(line, (place) => {
      isFull[place] = 0;
    });
  }
  return offsets.map((offset) => isFull[offset - lowest] === 1);
}
