// What holds and the caps' logs are made of: a time, a space, a tag, a tab, and a set of ids within one chunk.
import { packIds, unpackIds } from '../../domain/packed/id-sets.ts';

export interface Line {
  at: number;
  /** Says which push it is about: a story for a cap, and a due time for the order of a collapse id. */
  tag: string;
  set: string;
}

/** Nothing for no ids. */
export function writeLine(at: number, tag: string, ids: number[]): string {
  const [set] = packIds(ids).values();
  return set ? `${Math.floor(at).toString(36)} ${tag}\t${set}\n` : '';
}

export function readLines(text: string): Line[] {
  const lines = text.split('\n').slice(0, -1);
  return lines.map((line) => {
    const [space, tab] = [line.indexOf(' '), line.indexOf('\t')];
    return { at: Number.parseInt(line, 36), tag: line.slice(space + 1, tab), set: line.slice(tab + 1) };
  });
}

/** The same lines, for only some of their ids. */
export function narrowLines(text: string, chunk: number, keeps: (id: number) => boolean): string {
  return readLines(text)
    .map(({ at, tag, set }) => writeLine(at, tag, unpackIds(set, chunk).filter(keeps)))
    .join('');
}
