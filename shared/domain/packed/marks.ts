// What became of each push, in about a byte each or far less. A chunk of ids has one append-only log of lines:
// a ledger field, a tab, then the ids as gaps and runs. The last line that holds an id is its present state.
import { memo } from '../common/memo.ts';

export const MARK_CHUNK_IDS = 16_384;

// Numbers are written in base 45, low digit first, in the printable characters that JSON leaves as they are.
const DIGITS = [...Array(92).keys()].map((index) => String.fromCharCode(35 + index)).filter((c) => !'\\/'.includes(c));
const BASE = DIGITS.length / 2;
const VALUES = Uint8Array.from({ length: 128 }, (_unused, code) => DIGITS.indexOf(String.fromCharCode(code)));

function written(value: number): string {
  return value < BASE ? (DIGITS[value] as string) : DIGITS[BASE + (value % BASE)] + written(Math.floor(value / BASE));
}

export function markChunk(id: number): number {
  return Math.floor(id / MARK_CHUNK_IDS);
}

/** Appends to `logs`, by chunk, the lines that give `ids` this label. */
export function writeMarks(logs: Map<number, string>, label: string, ids: number[]): void {
  const sorted = Float64Array.from(ids).sort();
  for (let at = 0; at < sorted.length; ) {
    const chunk = markChunk(sorted[at] as number);
    const chunkEnd = (chunk + 1) * MARK_CHUNK_IDS;
    let line = `${label}\t`;
    let previous = chunk * MARK_CHUNK_IDS - 1;
    while ((sorted[at] ?? Infinity) < chunkEnd) {
      const first = sorted[at] as number;
      let more = 0;
      while (sorted[at + more + 1] === first + more + 1 && first + more + 1 < chunkEnd) more++;
      // A gap is never 0, so 0 announces a run.
      line += written(first - previous) + (more > 1 ? written(0) + written(more) : more === 1 ? written(1) : '');
      previous = first + more;
      at += more + 1;
    }
    logs.set(chunk, `${logs.get(chunk) ?? ''}${line}\n`);
  }
}

/** Calls `visit` with each run of offsets in a line's numbers, both ends included, until one reaches `upTo`. */
export function eachRun(numbers: string, visit: (first: number, last: number) => void, upTo = MARK_CHUNK_IDS): void {
  let position = -1;
  let inRun = false;
  for (let at = 0; at < numbers.length && position < upTo; ) {
    let value = 0;
    let scale = 1;
    let digit = VALUES[numbers.charCodeAt(at++)] as number;
    for (; digit >= BASE; digit = VALUES[numbers.charCodeAt(at++)] as number) {
      value += (digit - BASE) * scale;
      scale *= BASE;
    }
    value += digit * scale;
    if (value > 0) visit(position + (inRun ? 1 : value), position + value);
    position += value;
    inRun = value === 0;
  }
}

/** Decodes a chunk's log once. The result gives the latest label of any id in that chunk. */
export function readMarks(log: string): (id: number) => string | undefined {
  if (!log) return () => undefined;
  // Lines share a few labels, which two bytes are plenty to number.
  const labels: (string | undefined)[] = [undefined];
  const numberOf = memo((label) => labels.push(label) - 1, Infinity);
  const labelOf = new Uint16Array(MARK_CHUNK_IDS);
  let number = 0;
  function fill(first: number, last: number): void {
    // Most runs are short, and for those a loop is several times as quick as `fill`.
    for (let offset = first; offset <= last; offset++) labelOf[offset] = number;
  }
  for (const line of log.split('\n')) {
    const labelEnd = line.lastIndexOf('\t');
    number = numberOf(line.slice(0, labelEnd));
    eachRun(line.slice(labelEnd + 1), fill);
  }
  return (id) => labels[labelOf[id % MARK_CHUNK_IDS] as number];
}

function holds(numbers: string, offset: number): boolean {
  let isHeld = false;
  const note = (first: number, last: number): void => {
    isHeld = first <= offset && offset <= last;
  };
  eachRun(numbers, note, offset);
  return isHeld;
}

/** The latest label of `id` in its chunk's log. */
export function readMark(log: string, id: number): string | undefined {
  const line = log.split('\n').findLast((text) => holds(text.slice(text.lastIndexOf('\t') + 1), id % MARK_CHUNK_IDS));
  return line?.slice(0, line.lastIndexOf('\t'));
}

/** A sent push's label names the revision of the broadcast that it carried, unless that is the first. */
export function markAtRevision(label: string, revision: number): string {
  return revision > 0 ? label.replace(/^sent:/, `sent@${revision}:`) : label;
}

/** A label's count, and its reason, its time or, for `sent`, its rendition and revision. */
export function parseMark(label: string): { outcome: string; detail?: string; revision: number } {
  const [head = '', detail] = label.split(/:(.*)/s);
  const [outcome = '', revision = 0] = head.split('@');
  return { outcome, detail, revision: Number(revision) };
}
