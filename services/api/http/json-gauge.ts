// Measures JSON while it arrives. Parsing and validation cost by the value, and cannot be stopped once begun.
import { invalidField, SalvoError } from '../../../shared/domain/common/errors.ts';

/** Room for an audience of 100,000 user ids beside its message. */
const MAX_VALUES = 150_000;
export const MAX_DEPTH = 64;
/** Validation can give up between the items of a list, but not between the fields of an object. */
export const MAX_FIELDS = 1000;

const TOO_MANY = new SalvoError('too-large', `body: at most ${MAX_VALUES.toLocaleString('en')} JSON values.`);
export const TOO_WIDE = invalidField('body', `give an object at most ${MAX_FIELDS.toLocaleString('en')} fields`);
const TOO_DEEP = invalidField('body', `nest at most ${MAX_DEPTH} levels deep`);

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,:[]{}');

/** Most of a body is text, in which only a quote or a backslash matters. */
function lastOfRun(chunk: Buffer, start: number): number {
  let at = start + 1;
  while (at < chunk.length && chunk[at] !== QUOTE && chunk[at] !== BACKSLASH) at++;
  return at - 1;
}

export class JsonGauge {
  values = 0;
  /** Set once a limit is passed. */
  refusal: SalvoError | undefined;
  /** The fields so far of each list or object that is open. */
  private readonly fields: number[] = [];
  private isInText = false;
  private isEscaped = false;

  private addField(): void {
    const count = (this.fields.pop() ?? 0) + 1;
    this.fields.push(count);
    if (count > MAX_FIELDS) this.refusal = TOO_WIDE;
  }

  add(chunk: Buffer): void {
    for (let at = 0; at < chunk.length && !this.refusal; at++) {
      const byte = chunk[at];
      if (this.isEscaped) this.isEscaped = false;
      else if (byte === QUOTE) this.isInText = !this.isInText;
      else if (this.isInText && byte === BACKSLASH) this.isEscaped = true;
      else if (this.isInText) at = lastOfRun(chunk, at);
      else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) this.fields.pop();
      else if (byte === COLON) this.addField();
      else if (byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT) {
        if (++this.values > MAX_VALUES) this.refusal = TOO_MANY;
        if (byte !== COMMA && this.fields.push(0) > MAX_DEPTH) this.refusal = TOO_DEEP;
      }
    }
  }
}
