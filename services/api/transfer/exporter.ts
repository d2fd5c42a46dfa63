import Papa from 'papaparse';
import type { App } from '../../../shared/config/config.ts';
import { digest } from '../../../shared/domain/common/digest.ts';
import { unpackTags } from '../../../shared/domain/packed/tags.ts';
import type { Subscriber } from '../../../shared/domain/readers/subscriber.ts';
import type { ExportFormat, Subject } from '../../../shared/domain/readers/transfer.ts';
import { usersWithAttributes } from '../../../shared/store/subscribers/attributes.ts';
import { allProfiles } from '../../../shared/store/subscribers/find.ts';
import type { Context } from '../context.ts';
import { present, subscribersAfter } from '../readers/subscribers.ts';
import { toCell, toJson, topicsCell } from './formats/cells.ts';
import { EXPORT_COLUMNS } from './formats/salvo.ts';
import { Scratch } from './scratch.ts';
import { SeenTokens } from './seen-tokens.ts';

/** Neither JSON nor CSV, so an import of the half file reports it. */
const CUT_SHORT = '"The export failed here. This file is not complete.\n';

/** `formerUser` lets an erasure find a signed-out device after it has been imported again. */
type Exported = Subscriber & { formerUser?: string };
type User = { userId: string } & Pick<Subscriber, 'attributes'>;

const jsonCell = (values?: object | null): string => (values && Object.keys(values).length > 0 ? toJson(values) : '');

function subscriberCells(subscriber: Exported): string[] {
  const { id, platform, token, active, keys, quietHours, screen, topics, tags } = subscriber;
  const { userId = '', timezone = '', locale = '', appVersion = '' } = subscriber;
  const { from = '', to = '' } = quietHours === false ? { from: 'none', to: 'none' } : (quietHours ?? {});
  const cells: Record<(typeof EXPORT_COLUMNS)[number], string> = {
    id,
    platform,
    token: toCell(token),
    active: String(active),
    userId: toCell(userId),
    timezone: toCell(timezone),
    quietFrom: from,
    quietTo: to,
    locale,
    appVersion: toCell(appVersion),
    screen: screen ? `${screen.width}x${screen.height}` : '',
    topics: topicsCell(topics),
    tags: jsonCell(tags),
    p256dh: toCell(keys?.p256dh ?? ''),
    auth: toCell(keys?.auth ?? ''),
    optedOut: String(subscriber.optedOut),
    provider: subscriber.provider ?? '',
    firstSeenAt: subscriber.firstSeenAt ?? '',
    lastSeenAt: subscriber.lastSeenAt ?? '',
    attributes: jsonCell(subscriber.attributes),
    liveStartToken: toCell(subscriber.liveStartToken ?? ''),
    consentChangedAt: subscriber.consentChangedAt ?? '',
    formerUser: toCell(subscriber.formerUser ?? ''),
    optedOutBy: subscriber.optedOutBy ?? '',
  };
  return EXPORT_COLUMNS.map((column) => cells[column]);
}

const userCells = ({ userId, attributes }: User): string[] => [toCell(userId), jsonCell(attributes)];

async function* subscribersOf(context: Context, app: App): AsyncGenerator<Exported[]> {
  for await (const devices of subscribersAfter(context, app)) {
    yield devices.map((device) => {
      const { formerUser } = device.record;
      return formerUser ? { ...present(app, device), formerUser } : present(app, device);
    });
  }
}

/** A user has a device, attributes or both, and those are stored apart. */
async function* usersOf({ store }: Context, app: App): AsyncGenerator<User[]> {
  const scratch = new Scratch();
  const seen = new SeenTokens(scratch);
  const isFirst = (userId: string): boolean => seen.meet({ field: digest(userId) }) === 'first';
  try {
    for (const pages of [allProfiles(store, app.name), usersWithAttributes(store, app.name)]) {
      for await (const page of pages) {
        const users: User[] = [];
        for (const { userId, packedAttributes } of page) {
          if (userId && isFirst(userId)) users.push({ userId, attributes: unpackTags(packedAttributes) });
        }
        yield users;
      }
    }
  } finally {
    scratch.close();
  }
}

export interface Table<Item> {
  pages: AsyncGenerator<Item[]>;
  columns: readonly string[];
  cellsOf(item: Item): string[];
  /** Its line of NDJSON. Default: the item itself. */
  objectOf?(item: Item): object;
}

/** Reads the first page before it returns, so that a fault gives an error and not an empty file. */
export async function tableText<Item>(
  { pages, columns, cellsOf, objectOf }: Table<Item>,
  format: ExportFormat,
  assertAllowed: () => Promise<void>,
): Promise<AsyncGenerator<string>> {
  const write = (items: Item[]): string =>
    format === 'csv'
      ? `${Papa.unparse(items.map(cellsOf), { quotes: (cell) => cell.includes(';') })}\r\n`
      : `${(objectOf ? items.map(objectOf) : items).map(toJson).join('\n')}\n`;
  const first = await pages.next();
  async function* text(): AsyncGenerator<string> {
    try {
      // The byte-order mark makes Excel read UTF-8.
      yield format === 'csv' ? `\ufeff${columns.join(',')}\r\n` : '';
      for (let next = first; !next.done; ) {
        // Redis reads the following page while this one is written. A failure is met when its turn comes.
        const following = pages.next();
        following.catch(() => {});
        await assertAllowed();
        if (next.value.length > 0) yield write(next.value);
        next = await following;
      }
    } catch (error) {
      // The broken connection tells the client too, but a proxy may hide that.
      yield CUT_SHORT;
      throw error;
    } finally {
      await pages.return(undefined);
    }
  }
  return text();
}

/** Whatever could be used to send to a device, or to act as it, and what serves only an import. */
const SECRET_FIELDS: readonly string[] = ['token', 'keys', 'p256dh', 'auth', 'liveStartToken', 'formerUser'];

function withoutTokens({ pages, columns, cellsOf }: Table<Exported>): Table<Exported> {
  const isShown = (name = ''): boolean => !SECRET_FIELDS.includes(name);
  return {
    pages,
    columns: columns.filter(isShown),
    cellsOf: (subscriber) => cellsOf(subscriber).filter((_cell, position) => isShown(columns[position])),
    objectOf: (subscriber) => Object.fromEntries(Object.entries(subscriber).filter(([name]) => isShown(name))),
  };
}

export function exportFile(
  context: Context,
  app: App,
  { subject, format, hasTokens }: { subject: Subject; format: ExportFormat; hasTokens: boolean },
  assertAllowed: () => Promise<void>,
): Promise<AsyncGenerator<string>> {
  if (subject === 'users') {
    const users = { pages: usersOf(context, app), columns: ['userId', 'attributes'], cellsOf: userCells };
    return tableText(users, format, assertAllowed);
  }
  const subscribers = { pages: subscribersOf(context, app), columns: EXPORT_COLUMNS, cellsOf: subscriberCells };
  return tableText(hasTokens ? subscribers : withoutTokens(subscribers), format, assertAllowed);
}
