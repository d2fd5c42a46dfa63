// Files of users: a user a line in JSON, or the same fields as columns.
import type { Values } from '../read/row.ts';
import { fieldNamed, mappedFile, valueAt } from './column-map.ts';
import { gather, isQuoted, OPT_OUT_COLUMNS, optedOutIn, textIn, unreadStatusIn } from './columns.ts';
import type { FileFields, FileFormat, FileItem, FileKind } from './format.ts';
import { asList, isBlank, looseName } from './spellings.ts';

export type FileUser = FileItem;

const USER_FIELDS: FileFields = {
  key: 'userId',
  prefix: 'attributes.',
  names: ['userId', 'attributes', 'addTopics', 'removeTopics', ...OPT_OUT_COLUMNS, 'unsubscribed'],
  likely: (column) => (/^(topics?|channels)$/.test(looseName(column)) ? 'addTopics' : undefined),
};

const topicsIn = (cell: unknown): unknown => (isBlank(cell) ? undefined : asList(cell));

function userInColumns(values: Values): FileUser {
  const hasExactUserId = isQuoted(values.userId);
  const attributes = gather(values, 'attributes');
  // A user has no token that could be out of reach, so this column can only mean their own choice.
  if (values.unsubscribed !== undefined) values.optOut ||= values.unsubscribed;
  const fields = {
    userId: textIn(values.userId),
    attributes,
    addTopics: topicsIn(values.addTopics),
    removeTopics: topicsIn(values.removeTopics),
    optedOut: optedOutIn(values),
  };
  return { fields, hasExactUserId, unreadColumn: unreadStatusIn(values) };
}

const usersCsv: FileFormat<FileUser> = {
  name: 'salvo',
  columns: USER_FIELDS.names,
  reads: (column) => fieldNamed(column, USER_FIELDS) !== undefined,
  recognises: (has) => has('userId'),
  read: (values) => [userInColumns(values)],
};

const usersJson: FileFormat<FileUser> = { ...usersCsv, read: (fields) => [{ fields }] };

export const USER_FILES: FileKind<FileUser> = {
  fields: USER_FIELDS,
  advice: 'Name other columns with the map option, as in userId=customer,attributes.plan=Plan.',
  formats(map, isCsv) {
    if (map.entries.length === 0) return [isCsv ? usersCsv : usersJson];
    const file = mappedFile(USER_FIELDS, map);
    function read(values: Values): FileUser[] {
      const own = file.unmapped(values);
      for (const entry of map.entries) {
        own[entry.field] = valueAt(values, entry.column);
        entry.found ||= own[entry.field] !== undefined;
      }
      return [userInColumns(own)];
    }
    return [{ ...file, read }];
  },
};
