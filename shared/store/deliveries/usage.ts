// What the devices of one page have been sent, as lines of text: a time, a story, a tab, and ids as gaps and runs.
// A device's pushes are counted by story, so a line that is written twice, or a push that is sent twice, counts once.
import { windowMs } from '../../domain/broadcasts/caps.ts';
import type { Cap } from '../../domain/common/fields.ts';
import { groupBy } from '../../domain/common/values.ts';
import { CHUNK_IDS, eachRun } from '../../domain/packed/id-sets.ts';
import { writeMarks } from '../../domain/packed/marks.ts';

/** It divides a chunk of marks. A larger page would spend less on each line's head, and make a small batch read more. */
export const CAP_PAGE_IDS = 4096;

export interface Line {
  at: number;
  story: string;
  numbers: string;
}

export const capPageOf = (id: number): number => Math.floor(id / CAP_PAGE_IDS);

/** The line for ids of one page, or nothing for none. */
export function writeLine(at: number, story: string, ids: number[]): string {
  const logs = new Map<number, string>();
  writeMarks(logs, `${Math.floor(at).toString(36)} ${story}`, ids);
  return [...logs.values()].join('');
}

export function readLines(text: string): Line[] {
  const lines = text.split('\n').slice(0, -1);
  return lines.map((line) => {
    const [space, tab] = [line.indexOf(' '), line.indexOf('\t')];
    return { at: Number.parseInt(line, 36), story: line.slice(space + 1, tab), numbers: line.slice(tab + 1) };
  });
}

/** The same lines, for only some of the page's ids. */
export function narrowLines(text: string, page: number, keeps: (id: number) => boolean): string {
  const chunkStart = page * CAP_PAGE_IDS - ((page * CAP_PAGE_IDS) % CHUNK_IDS);
  const narrowed = readLines(text).map(({ at, story, numbers }) => {
    const ids: number[] = [];
    eachRun(numbers, (first, last) => {
      for (let id = chunkStart + first; id <= chunkStart + last; id++) if (keeps(id)) ids.push(id);
    });
    return writeLine(at, story, ids);
  });
  return narrowed.join('');
}

/** For each of `ids`, which are of one page, whether one more push at its time would break a cap. */
export function findFull(lines: Line[], caps: Cap[], story: string, ids: number[], times: number[]): boolean[] {
  const offsets = ids.map((id) => id % CHUNK_IDS);
  const [lowest, highest] = [Math.min(...offsets), Math.max(...offsets)];
  const span = highest - lowest + 1;
  const timeOf = new Float64Array(span).fill(Infinity);
  offsets.forEach((offset, position) => {
    timeOf[offset - lowest] = times[position] as number;
  });
  const visit = ({ numbers }: Line, each: (place: number) => void): void =>
    eachRun(
      numbers,
      (first, last) => {
        for (let at = Math.max(first, lowest); at <= last && at <= highest; at++) each(at - lowest);
      },
      highest,
    );

  const byStory = groupBy(lines, (line) => line.story);
  const isFull = new Uint8Array(span);
  for (const cap of caps) {
    if (byStory.size < cap.max) continue;
    const [used, countedFor, lengthMs] = [new Uint32Array(span), new Uint32Array(span), windowMs(cap)];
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
