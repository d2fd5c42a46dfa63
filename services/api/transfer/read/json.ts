// JSON documents, one or several in a row: an array of records, a vendor's wrapper around one, or a record itself.
import { JSONParser, TokenType } from '@streamparser/json';
import { errorText } from '../../../../shared/domain/common/errors.ts';
import { MAX_DEPTH, MAX_ROW_CHARACTERS, MAX_VALUES, TOO_DEEP, TOO_LONG, TOO_MANY } from './limits.ts';
import { BrokenFile, type FileRow, jsonRow, REPLACEMENT_CHARACTER } from './row.ts';

const WRAPPERS = 'results|channels|users|players|subscriptions|subscribers|devices|data|items|records';
// Parse has `channels` and Braze has `devices` inside a record too, but a record names itself first.
const WRAPPER = new RegExp(
  `^(\\[\\s*)?\\{(?![^[]*?"(?:(?!next|page)\\w*[tT]oken|platform|deviceType|objectId|external_id|braze_id)")[^[]*?"(${WRAPPERS})"\\s*:\\s*\\[\\s*(?:\\{|\\]\\s*(?:\\}|,\\s*"next))`,
);

/** The keys that lead to the records, if the file that starts so is a JSON document and not one record a line. */
export function pathToRecords(head: string): string[] | undefined {
  const [, inArray, wrapper] = WRAPPER.exec(head) ?? [];
  if (wrapper) return inArray ? ['*', wrapper, '*'] : [wrapper, '*'];
  if (/^\[\s*(\{|\]\s*$)/.test(head)) return ['*'];
  return /^\{\s*[\r\n]\s*"/.test(head) ? [] : undefined;
}

export async function* readJson(text: AsyncIterable<string>, path: string[]): AsyncGenerator<FileRow[]> {
  const parser = new JSONParser({ paths: [['$', ...path].join('.')], keepStack: false, separator: '' });
  const rows: FileRow[] = [];
  let line = 1;
  let startLine = 1;
  let record = 0;
  let depth = 0;
  let garbled = false;
  // Since the last record: what was fed, what of it was text, and how many values the parser holds.
  let heldCharacters = 0;
  let size = 0;
  let values = 0;
  parser.onToken = ({ token, value }) => {
    if (depth === path.length) [startLine, garbled] = [line, false];
    if (token === TokenType.STRING) {
      garbled ||= (value as string).includes(REPLACEMENT_CHARACTER);
      size += (value as string).length;
    } else if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) depth--;
    else if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET || token === TokenType.COMMA) {
      if (token !== TokenType.COMMA && ++depth > MAX_DEPTH) throw new BrokenFile(`the JSON is ${TOO_DEEP}`);
      if (++values > MAX_VALUES) throw new BrokenFile(`a record is ${TOO_MANY}`);
    }
  };
  parser.onValue = ({ value }) => {
    rows.push({ ...jsonRow(startLine, value, garbled, size + values), record: ++record });
    [heldCharacters, size, values] = [0, 0, 0];
  };

  /** Line by line, because the parser does not count lines. */
  function feed(chunk: string): void {
    heldCharacters += chunk.length;
    try {
      for (let start = 0; start < chunk.length; ) {
        const lineEnd = chunk.indexOf('\n', start) + 1;
        parser.write(chunk.slice(start, lineEnd || undefined));
        if (lineEnd) line++;
        start = lineEnd || chunk.length;
      }
    } catch (error) {
      if (error instanceof BrokenFile) throw error;
      throw new BrokenFile(
        `not valid JSON (${errorText(error)
          .replace(/ (at|in state) .*/s, '')
          .slice(0, 60)})`,
      );
    }
    if (heldCharacters > MAX_ROW_CHARACTERS) throw new BrokenFile(`a record is ${TOO_LONG}`);
  }

  try {
    for await (const chunk of text) {
      feed(chunk);
      yield rows.splice(0);
    }
    if (depth > 0) throw new BrokenFile('the JSON is cut short');
  } catch (error) {
    if (error instanceof BrokenFile) error.line = line;
    yield rows;
    throw error;
  }
}
