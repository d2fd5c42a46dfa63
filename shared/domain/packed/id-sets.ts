// A set of subscriber ids as text, in about a byte each or far less. Each set lies within one chunk of ids, and is
// written as the gaps between them. A gap is never 0, so 0 announces a run: the offsets 4 and 9 to 20 are 5, 5, 0, 11.

export const CHUNK_IDS = 16_384;

// Numbers are written in base 45, low digit first, in the printable characters that JSON leaves as they are.
const DIGITS = [...Array(92).keys()].map((index) => String.fromCharCode(35 + index)).filter((c) => !'\\/'.includes(c));
const BASE = DIGITS.length / 2;
const VALUES = Uint8Array.from({ length: 128 }, (_unused, code) => DIGITS.indexOf(String.fromCharCode(code)));

function written(value: number): string {
  return value < BASE ? (DIGITS[value] as string) : DIGITS[BASE + (value % BASE)] + written(Math.floor(value / BASE));
}

export function chunkOf(id: number): number {
  return Math.floor(id / CHUNK_IDS);
}

/** The set of each chunk that has any of `ids`. */
export function packIds(ids: number[]): Map<number, string> {
  const sets = new Map<number, string>();
  const sorted = Float64Array.from(ids).sort();
  for (let at = 0; at < sorted.length; ) {
    const chunk = chunkOf(sorted[at] as number);
    const chunkEnd = (chunk + 1) * CHUNK_IDS;
    let set = '';
    let previous = chunk * CHUNK_IDS - 1;
    while ((sorted[at] ?? Infinity) < chunkEnd) {
      const first = sorted[at++] as number;
      if (first === previous) continue;
      let more = 0;
      while (sorted[at + more] === first + more + 1 && first + more + 1 < chunkEnd) more++;
      set += written(first - previous) + (more > 1 ? written(0) + written(more) : more === 1 ? written(1) : '');
      previous = first + more;
      at += more;
    }
    sets.set(chunk, set);
  }
  return sets;
}

/** Calls `visit` with each run of offsets in a set, both ends included, until one reaches `upTo`. */
export function eachRun(set: string, visit: (first: number, last: number) => void, upTo = CHUNK_IDS): void {
  let position = -1;
  let inRun = false;
  for (let at = 0; at < set.length && position < upTo; ) {
    let value = 0;
    let scale = 1;
    let digit = VALUES[set.charCodeAt(at++)] as number;
    for (; digit >= BASE; digit = VALUES[set.charCodeAt(at++)] as number) {
      value += (digit - BASE) * scale;
      scale *= BASE;
    }
    value += digit * scale;
    if (value > 0) visit(position + (inRun ? 1 : value), position + value);
    position += value;
    inRun = value === 0;
  }
}

export function unpackIds(set: string, chunk: number): number[] {
  const ids: number[] = [];
  eachRun(set, (first, last) => {
    for (let offset = first; offset <= last; offset++) ids.push(chunk * CHUNK_IDS + offset);
  });
  return ids;
}

/** `set` is that of the id's chunk. */
export function hasId(set: string, id: number): boolean {
  const offset = id % CHUNK_IDS;
  let isHeld = false;
  const note = (first: number, last: number): void => {
    isHeld = first <= offset && offset <= last;
  };
  eachRun(set, note, offset);
  return isHeld;
}
