// A personalised payload is built once, with gaps for the placeholders. Each push only fills the gaps.
import { randomId } from '../../domain/common/digest.ts';
import {
  encoded,
  isVoid,
  NOBODY,
  type Placeholder,
  type Reader,
  replacePlaceholders,
  valueFor,
} from '../../domain/messages/placeholders.ts';
import type { Notification } from '../provider.ts';
import type { PayloadRules } from './payload.ts';

/** Letters and digits, which pass through any payload unchanged, and which no sender can know. */
const GAP = randomId();
const GAPS = new RegExp(`${GAP}(\\d+)x`);
const ELLIPSIS = '…';
const graphemes = new Intl.Segmenter();

export type Template = (reader?: Reader) => string;

interface Gap {
  placeholder: Placeholder;
  /** How often the payload holds it. A platform may leave a field out, or repeat it. */
  uses: number;
}

/** A value as it stands in JSON text. An encoded link needs no escapes, however deep in JSON it lies. */
function written(value: string, placeholder: Placeholder): string {
  return JSON.stringify(encoded(value, placeholder)).slice(1, -1);
}

const bytesOf = (value: string, placeholder: Placeholder): number => Buffer.byteLength(written(value, placeholder));

/** As many whole characters as fit, or else the default. */
function cut(value: string, placeholder: Placeholder, maxBytes: number): string {
  if (bytesOf(value, placeholder) <= maxBytes) return value;
  const ending = placeholder.isInLink ? '' : ELLIPSIS;
  // Each character has a byte at least.
  let fits = 0;
  let tooLong = Math.min(value.length, maxBytes + 1);
  const characters = graphemes.segment(value);
  const upTo = (index: number): string => value.slice(0, characters.containing(index)?.index);
  while (tooLong - fits > 1) {
    const middle = (fits + tooLong) >> 1;
    if (bytesOf(upTo(middle) + ending, placeholder) <= maxBytes) fits = middle;
    else tooLong = middle;
  }
  const kept = upTo(fits).trimEnd();
  return isVoid(kept, placeholder) ? placeholder.fallback : kept + ending;
}

/** The defaults fit, as firing has checked. What room they leave is shared evenly, so only the longest values are cut. */
function fitted(gaps: Gap[], values: string[], room: number): string[] {
  const sized = gaps.map(({ placeholder, uses }, position) => {
    const [value = '', least] = [values[position], bytesOf(placeholder.fallback, placeholder)];
    return { placeholder, uses, position, value, least, extra: bytesOf(value, placeholder) - least };
  });
  let spare = sized.reduce((left, { least, uses }) => left - least * uses, room);
  let sharers = sized.reduce((sum, { uses }) => sum + uses, 0);
  const texts = gaps.map(() => '');
  for (const { placeholder, uses, position, value, least } of sized.sort((one, other) => one.extra - other.extra)) {
    if (uses === 0) continue;
    const kept = cut(value, placeholder, least + Math.floor(spare / sharers));
    texts[position] = written(kept, placeholder);
    spare -= (bytesOf(kept, placeholder) - least) * uses;
    sharers -= uses;
  }
  return texts;
}

/** Gives each reader's JSON, or nothing if all get the same. `build` writes the JSON of a notification. */
export function templateOf(
  notification: Notification,
  rules: PayloadRules,
  build: (notification: Notification) => string,
): Template | undefined {
  if (!notification.content.personalize) return undefined;
  const gaps: Gap[] = [];
  const markOf = (position: number | string): string => `${GAP}${position}x`;
  const content = replacePlaceholders(notification.content, (placeholder) =>
    markOf(gaps.push({ placeholder, uses: 0 }) - 1),
  );
  if (gaps.length === 0) return undefined;

  const { bytes, limit } = rules.measure({ ...notification, content });
  const pieces = build({ ...notification, content }).split(GAPS);
  const between = pieces.filter((_piece, at) => at % 2 === 0);
  const order = pieces.filter((_piece, at) => at % 2 === 1).map(Number);
  for (const position of order) (gaps[position] as Gap).uses++;
  const room = order.reduce((sum, position) => sum + markOf(position).length, limit - bytes);

  return (reader = NOBODY) => {
    const values = gaps.map(({ placeholder }) => valueFor(placeholder, reader));
    let texts = gaps.map(({ placeholder }, position) => written(values[position] as string, placeholder));
    let needed = 0;
    for (const position of order) needed += Buffer.byteLength(texts[position] as string);
    if (needed > room) texts = fitted(gaps, values, room);
    let json = between[0] as string;
    for (let at = 0; at < order.length; at++) json += (texts[order[at] as number] as string) + between[at + 1];
    return json;
  };
}
