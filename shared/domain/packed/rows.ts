// The two tab-separated rows that hold a subscriber. Both start with its id, so a page reads as plain values.
//   profile: id, state, "zone quiet-hours", locale, version, screen, user id, topics, tags, flags, attributes, days
//   address: id, "token [p256dh auth]", registered at, registered fields, own tags, sign-in, own topics,
//            live start token, consent changed at, "i" if the opt-out is an import's
// The flags are "f" for an iPhone with an FCM token, and "i" for a device that came from an import.
// The days are first seen, last seen and, if so, retired. The sign-in is its time, unless that is the registration's,
// or else "former-user signed-in signed-out". An address ends at its last column that is not empty, but never before
// its own tags.
import { dayOf } from '../common/clock.ts';
import type { Platform } from '../common/fields.ts';
import { memo } from '../common/memo.ts';
import {
  DEAD,
  isOptedOut,
  ownerOf,
  type SubscriberRecord,
  stateOf,
  TAGS_BIT,
  TOPIC_LIST_BIT,
  tokenState,
} from '../readers/record.ts';
import { isFcmToken } from '../readers/subscriber.ts';
import { packClock, unpackClock } from './clock-column.ts';
import { packTags, unpackTags } from './tags.ts';

export { unpackTags };

/** In base 36, which lasts until 2097. */
const DAY_DIGITS = 3;
const LEAST_ADDRESS_COLUMNS = 5;
const TOPIC_SEPARATOR = '\x1f';

export const packDay = memo((day: number): string => day.toString(36).padStart(DAY_DIGITS, '0'));

/** The id at the start of a row. */
export function rowId(row: string): number {
  let id = 0;
  for (let at = 0, code = row.charCodeAt(0); code >= 48; code = row.charCodeAt(++at)) id = id * 10 + code - 48;
  return id;
}

/** The filterable part of a subscriber. Most sends need only its first columns, so the rest is read on demand. */
export class Profile {
  readonly id: number;
  readonly state: string;
  /** The zone and quiet hours, packed: equal for all who sleep at the same times. */
  readonly clock: string;
  private readonly row: string;
  private readonly clockEnd: number;
  /** Where the column that was read last starts. A filter reads several, mostly from left to right. */
  private lastColumn = 0;
  private lastStart = 0;

  constructor(row: string) {
    const stateStart = row.indexOf('\t') + 1;
    const stateEnd = row.indexOf('\t', stateStart);
    this.row = row;
    this.id = rowId(row);
    this.state = row.slice(stateStart, stateEnd);
    this.clockEnd = row.indexOf('\t', stateEnd + 1);
    this.clock = row.slice(stateEnd + 1, this.clockEnd);
  }

  private column(afterClock: number): string {
    const from = afterClock < this.lastColumn ? 0 : this.lastColumn;
    let start = from === 0 ? this.clockEnd + 1 : this.lastStart;
    for (let skipped = from; skipped < afterClock; skipped++) start = this.row.indexOf('\t', start) + 1;
    this.lastColumn = afterClock;
    this.lastStart = start;
    const end = this.row.indexOf('\t', start);
    return this.row.slice(start, end < 0 ? undefined : end);
  }

  get locale(): string {
    return this.column(0);
  }

  get appVersion(): string {
    return this.column(1);
  }

  get screen(): { width: number; height: number } | undefined {
    const text = this.column(2);
    return text ? { width: Number.parseInt(text, 10), height: Number(text.slice(text.indexOf('x') + 1)) } : undefined;
  }

  get userId(): string {
    return this.column(3);
  }

  /** Packed, so that a filter can remember its answer for each combination. */
  get packedTopics(): string {
    return this.column(4);
  }

  get packedTags(): string {
    return this.column(5);
  }

  /** `fcm` for an iPhone whose token is FCM's. */
  get provider(): 'fcm' | undefined {
    return this.column(6).startsWith('f') ? 'fcm' : undefined;
  }

  get isImported(): boolean {
    return this.column(6).endsWith('i');
  }

  /** Those of the user who is signed in. */
  get packedAttributes(): string {
    return this.column(7);
  }

  private day(position: number): number {
    const { row } = this;
    let at = row.length - 2 * DAY_DIGITS;
    if (row[at - 1] !== '\t') at -= DAY_DIGITS;
    at += position * DAY_DIGITS;
    let day = 0;
    // By hand, since a filter reads it from every row and `parseInt` needs a string cut out first.
    for (const end = Math.min(row.length, at + DAY_DIGITS); at < end; at++) {
      const code = row.charCodeAt(at);
      day = day * 36 + code - (code > 57 ? 87 : 48);
    }
    return day;
  }

  /** Days since 1970; 0 if unknown. */
  get firstSeenDay(): number {
    return this.day(0);
  }

  get lastSeenDay(): number {
    return this.day(1);
  }

  /** 0 while the token is good. */
  get retiredDay(): number {
    return this.day(2);
  }
}

export function unpackTopics(packed: string): string[] {
  return packed ? packed.split(TOPIC_SEPARATOR) : [];
}

/** What a provider sends to: the token, followed for web by the subscription's keys. */
export function addressIn(addressRow: string): string {
  const start = addressRow.indexOf('\t') + 1;
  return addressRow.slice(start, addressRow.indexOf('\t', start));
}

export function tokenIn(address: string): string {
  return address.split(' ', 1)[0] as string;
}

export function startTokenIn(addressRow: string): string | undefined {
  return addressRow.split('\t')[7] || undefined;
}

/** For a row that has a user: since when they have been signed in. */
export function signedInAtIn(addressRow: string): number {
  const [, , registeredAt = '', , , signIn] = addressRow.split('\t', 6);
  return Number.parseInt(signIn || registeredAt, 36);
}

export interface Rows {
  profile: string;
  address: string;
}

/** The names that are in just one of the lists. Given either list and the result, it gives the other. */
function differences(names: string[], others: string[]): string[] {
  if (names.length === 0 || others.length === 0) return names.length === 0 ? others : names;
  if (names.length === others.length && names.every((name, at) => name === others[at])) return [];
  const [first, second] = [new Set(names), new Set(others)];
  return [...names.filter((name) => !second.has(name)), ...others.filter((name) => !first.has(name))];
}

// A registration mostly owns all of a row's tags or topics, or none, so only the differences from that are stored.
type Owned = Pick<SubscriberRecord, 'registeredFields' | 'tags' | 'topics'>;
const usualTags = ({ registeredFields, tags }: Owned): string[] =>
  registeredFields & TAGS_BIT ? Object.keys(tags) : [];
const usualTopics = ({ registeredFields, topics }: Owned): string[] =>
  registeredFields & TOPIC_LIST_BIT ? topics : [];

/** The user's key, and the times between which the device's pushes were theirs. */
function packFormerUser({ formerUser, signedInAt, signedOutAt }: SubscriberRecord): string {
  return formerUser ? `${formerUser} ${signedInAt.toString(36)} ${signedOutAt.toString(36)}` : '';
}

function packAddress(id: number, record: SubscriberRecord): string {
  const { token, keys, userId, registeredAt, signedInAt, consentChangedAt } = record;
  const address = keys ? `${token} ${keys.p256dh} ${keys.auth}` : token;
  const ownTags = differences(usualTags(record), record.ownTags).join(TOPIC_SEPARATOR);
  const ownTopics = differences(usualTopics(record), record.ownTopics).join(TOPIC_SEPARATOR);
  const signIn = !userId ? packFormerUser(record) : signedInAt === registeredAt ? '' : signedInAt.toString(36);
  const consent = consentChangedAt ? consentChangedAt.toString(36) : '';
  const columns = [
    String(id),
    address,
    registeredAt.toString(36),
    record.registeredFields.toString(36),
    ownTags,
    signIn,
    ownTopics,
    record.liveStartToken ?? '',
    consent,
    record.isOptOutImported ? 'i' : '',
  ];
  while (columns.length > LEAST_ADDRESS_COLUMNS && columns.at(-1) === '') columns.pop();
  return columns.join('\t');
}

export function packRows(id: number, record: SubscriberRecord): Rows {
  const { screen, retiredDay } = record;
  // A join makes one flat string, where a template makes a tree of them.
  const profile = [
    String(id),
    record.state,
    packClock(record),
    record.locale ?? '',
    record.appVersion ?? '',
    screen ? `${screen.width}x${screen.height}` : '',
    record.userId ?? '',
    record.topics.join(TOPIC_SEPARATOR),
    packTags(record.tags),
    (record.platform === 'ios' && isFcmToken(record.token) ? 'f' : '') + (record.isImported ? 'i' : ''),
    record.packedAttributes,
    packDay(record.firstSeenDay) + packDay(record.lastSeenDay) + (retiredDay ? packDay(retiredDay) : ''),
  ].join('\t');
  return { profile, address: packAddress(id, record) };
}

/** The rows once their token is retired. Undefined if it already is, or has changed or registered after `sinceMs`. */
export function retiredRows(rows: Rows, token: string, state: string, sinceMs: number, now: number): Rows | undefined {
  const { profile, address } = rows;
  const stateStart = profile.indexOf('\t') + 1;
  const stateEnd = profile.indexOf('\t', stateStart);
  const old = profile.slice(stateStart, stateEnd);
  if (tokenState(old) === state || tokenState(old) === DEAD) return undefined;
  const own = addressIn(address);
  const registeredAt = Number.parseInt(address.slice(stateStart + own.length + 1), 36);
  if ((own !== token && tokenIn(own) !== token) || registeredAt > sinceMs) return undefined;
  const rest = profile.slice(stateEnd, profile.lastIndexOf('\t') + 1 + 2 * DAY_DIGITS);
  return {
    profile: profile.slice(0, stateStart) + stateOf(state, isOptedOut(old)) + rest + packDay(dayOf(now)),
    address,
  };
}

export function withAttributes(profile: string, packedAttributes: string): string {
  const end = profile.lastIndexOf('\t');
  return profile.slice(0, profile.lastIndexOf('\t', end - 1) + 1) + packedAttributes + profile.slice(end);
}

/** The rows without their start token, if it is still this one. */
export function withoutStartToken(rows: Rows, token: string): Rows {
  if (startTokenIn(rows.address) !== token) return rows;
  const record = { ...unpackRows('ios', rows), liveStartToken: undefined };
  return { ...rows, address: packAddress(rowId(rows.address), record) };
}

/** `ownerOf` the rows' record. */
export function ownerIn({ userId }: Profile, addressRow: string): string | undefined {
  return ownerOf({
    userId,
    formerUser:
      userId || addressRow.endsWith('\t') ? undefined : addressRow.split('\t', 6)[5]?.split(' ', 1)[0] || undefined,
  });
}

const fromBase36 = (text?: string): number => (text ? Number.parseInt(text, 36) : 0);

export function unpackRows(platform: Platform, rows: Rows): SubscriberRecord {
  const profile = new Profile(rows.profile);
  const [, address = '', time = '', bits = '', ownTags = '', signIn, ownTopics = '', liveStartToken, consent, origin] =
    rows.address.split('\t');
  const [token = '', p256dh, auth] = platform === 'web' ? address.split(' ') : [address];
  const { timezone, quietHours } = unpackClock(profile.clock);
  // In the order of their columns, so that the row is gone through once.
  const { locale, appVersion, screen, userId, packedTopics, packedTags, isImported, packedAttributes } = profile;
  const [formerUser, signedIn, signedOut] = !userId && signIn ? signIn.split(' ') : [];
  const record: SubscriberRecord = {
    platform,
    token,
    state: profile.state,
    keys: p256dh && auth ? { p256dh, auth } : undefined,
    userId: userId || undefined,
    timezone,
    quietHours,
    locale: locale || undefined,
    appVersion: appVersion || undefined,
    screen,
    liveStartToken: liveStartToken || undefined,
    topics: unpackTopics(packedTopics),
    tags: unpackTags(packedTags),
    packedAttributes,
    firstSeenDay: profile.firstSeenDay,
    lastSeenDay: profile.lastSeenDay,
    retiredDay: profile.retiredDay,
    registeredAt: fromBase36(time),
    // A row from before the flag has it from its next change.
    isImported: isImported || time === '0',
    consentChangedAt: fromBase36(consent),
    isOptOutImported: origin === 'i',
    signedInAt: fromBase36(userId ? signIn || time : signedIn),
    signedOutAt: fromBase36(signedOut),
    formerUser,
    registeredFields: fromBase36(bits),
    ownTags: [],
    ownTopics: [],
  };
  record.ownTags = differences(usualTags(record), unpackTopics(ownTags));
  record.ownTopics = differences(usualTopics(record), unpackTopics(ownTopics));
  return record;
}
