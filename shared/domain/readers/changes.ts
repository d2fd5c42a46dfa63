// What each kind of change does to a subscriber. What a registration has set outranks what an import brings.
import { dayOf } from '../common/clock.ts';
import { invalidField } from '../common/errors.ts';
import type { Platform, TagValue } from '../common/fields.ts';
import { memo } from '../common/memo.ts';
import { mergeTags, requireFit, tagsFit } from '../packed/tags.ts';
import {
  ACTIVE,
  ALL_TAGS_CLEARED_BIT,
  bitOf,
  blankRecord,
  DEAD,
  FIELDS,
  isOptedOut,
  ownerOf,
  type SubscriberRecord,
  stateOf,
  TAGS_BIT,
  TOPIC_LIST_BIT,
  tokenState,
  UNSUBSCRIBED,
  USER_ID_BIT,
} from './record.ts';
import { type Imported, MAX_TOPICS, type Registration } from './subscriber.ts';

export type Settings = Omit<Imported, 'platform' | 'token'>;

export type Change = { platform: Platform; token: string } & (
  | { kind: 'register'; fields: Registration; byDevice: boolean }
  | { kind: 'import'; fields: Settings; active: boolean; overwrite?: boolean }
  /** Neither creates nor reactivates. */
  | { kind: 'update'; fields: Settings }
  /** An update that is made even when Redis is full. */
  | { kind: 'withdraw'; fields: { userId?: null; optedOut?: true } }
  /** A file's row that cannot be stored. An opt-out in it is remembered even for a token that has no row. */
  | { kind: 'unsubscribe'; optedOut?: boolean }
  /** The two halves of a move between `android` and `ios`. `twin` is the row that departs. */
  | { kind: 'arrive'; fields: Record<string, never>; twin: SubscriberRecord }
  | { kind: 'depart' }
  | { kind: 'open' }
  | { kind: 'delete' }
  /** Deletes the device if it is still that of the user with this `userKey`. */
  | { kind: 'erase'; owner: string }
  /** Deletes the device if it has not come back since it was retired on that day. */
  | { kind: 'purge'; retiredDay: number }
);

/** How many removed tags, and how many removed topics, a subscriber remembers. */
const MAX_REMOVED = 200;

function owning(own: string[], names: string[], present: string[]): string[] {
  const all = [...new Set([...own, ...names])];
  if (all.length <= MAX_REMOVED) return all;
  const kept = new Set(present);
  return [...all.filter((name) => kept.has(name)), ...all.filter((name) => !kept.has(name)).slice(-MAX_REMOVED)];
}

function changedTopics(topics: string[], { addTopics = [], removeTopics = [] }: Settings): Set<string> {
  const changed = new Set(topics);
  for (const topic of addTopics) changed.add(topic);
  for (const topic of removeTopics) changed.delete(topic);
  return changed;
}

function hasJust(topics: Set<string>, list: string[]): boolean {
  return topics.size === list.length && list.every((topic) => topics.has(topic));
}

function setTopics(record: SubscriberRecord, topics: Set<string>): void {
  if (topics.size > MAX_TOPICS) throw invalidField('topics', `a subscriber has at most ${MAX_TOPICS} topics`);
  record.topics = [...topics];
}

function setField(record: SubscriberRecord, name: (typeof FIELDS)[number], value: unknown): void {
  (record as Record<typeof name, unknown>)[name] = value ?? undefined;
}

function setTokenState(record: SubscriberRecord, state: string, now: number): void {
  if (tokenState(record.state) === state) return;
  record.state = stateOf(state, isOptedOut(record.state));
  record.retiredDay = state === ACTIVE ? 0 : dayOf(now);
}

function setOptedOut(record: SubscriberRecord, optedOut: boolean): void {
  record.state = stateOf(tokenState(record.state), optedOut);
}

/** Widens the span of days in which the subscriber was seen. 0 is no day. */
function see(record: SubscriberRecord, firstDay: number, lastDay: number): void {
  if (firstDay) record.firstSeenDay = Math.min(record.firstSeenDay || firstDay, firstDay);
  record.lastSeenDay = Math.max(record.lastSeenDay, lastDay);
}

function update(record: SubscriberRecord, fields: Settings): void {
  FIELDS.forEach((name) => {
    if (fields[name] === undefined) return;
    setField(record, name, fields[name]);
    record.registeredFields |= bitOf(name);
  });
  const { topics, addTopics, removeTopics, tags, optedOut } = fields;
  if (topics !== undefined || addTopics || removeTopics) {
    const replaced = topics === undefined ? [] : [...record.topics, ...(topics ?? [])];
    setTopics(record, changedTopics(topics === undefined ? record.topics : (topics ?? []), fields));
    const named = [...replaced, ...(addTopics ?? []), ...(removeTopics ?? [])];
    record.ownTopics = owning(record.ownTopics, named, record.topics);
    if (topics !== undefined) record.registeredFields |= TOPIC_LIST_BIT;
  }
  if (tags === null) {
    record.tags = {};
    record.ownTags = [];
    record.registeredFields |= ALL_TAGS_CLEARED_BIT;
  } else if (tags) {
    record.tags = requireFit(mergeTags(record.tags, Object.entries(tags)), 'tags');
    record.ownTags = owning(record.ownTags, Object.keys(tags), Object.keys(record.tags));
    record.registeredFields |= TAGS_BIT;
  }
  if (optedOut !== undefined) setOptedOut(record, optedOut);
  if (fields.liveStartToken !== undefined) record.liveStartToken = fields.liveStartToken ?? undefined;
}

const tagChanges = (record: SubscriberRecord, { tags }: Settings): [string, TagValue | null][] =>
  tags === null ? Object.keys(record.tags).map((key) => [key, null]) : Object.entries(tags ?? {});

/** Takes away a registration's hold on all that `fields` name. */
function release(record: SubscriberRecord, fields: Settings): void {
  FIELDS.forEach((name) => {
    if (fields[name] !== undefined) record.registeredFields &= ~bitOf(name);
  });
  const topics = new Set([...(fields.addTopics ?? []), ...(fields.removeTopics ?? [])]);
  record.ownTopics = fields.topics === undefined ? record.ownTopics.filter((topic) => !topics.has(topic)) : [];
  if (fields.topics !== undefined) record.registeredFields &= ~TOPIC_LIST_BIT;
  const tags = new Map(tagChanges(record, fields));
  record.ownTags = record.ownTags.filter((key) => !tags.has(key));
  if (tags.size > 0) record.registeredFields &= ~ALL_TAGS_CLEARED_BIT;
}

function importTopics(record: SubscriberRecord, fields: Settings, leftAlone: string[]): void {
  const list = fields.topics === undefined ? record.topics : (fields.topics ?? []);
  const isListOwn = record.registeredFields & TOPIC_LIST_BIT;
  if (isListOwn && !hasJust(new Set(list), record.topics)) leftAlone.push('topics');
  const topics = changedTopics(isListOwn ? record.topics : list, fields);
  let before: Set<string> | undefined;
  for (const topic of record.ownTopics) {
    before ??= new Set(record.topics);
    if (topics.has(topic) === before.has(topic)) continue;
    if (!topics.delete(topic)) topics.add(topic);
    leftAlone.push(`topics.${topic}`);
  }
  if (!hasJust(topics, record.topics)) setTopics(record, topics);
}

function importTags(record: SubscriberRecord, fields: Settings, leftAlone: string[]): void {
  const changes = tagChanges(record, fields).filter(([key, value]) => {
    if (!(record.registeredFields & ALL_TAGS_CLEARED_BIT) && !record.ownTags.includes(key)) return true;
    if (value !== (Object.hasOwn(record.tags, key) ? record.tags[key] : null)) leftAlone.push(`tags.${key}`);
    return false;
  });
  record.tags = requireFit(mergeTags(record.tags, changes), 'tags');
}

const parseDate = memo(Date.parse);

/** 0 for none. Nobody has been seen in the future. */
function dayIn(date: string | null | undefined, now: number): number {
  return date ? Math.max(0, dayOf(Math.min(parseDate(date), now))) : 0;
}

function importSettings(record: SubscriberRecord, fields: Settings, now: number, leftAlone: string[]): void {
  FIELDS.forEach((name) => {
    if (fields[name] === undefined) return;
    if (!(record.registeredFields & bitOf(name))) setField(record, name, fields[name]);
    else if (JSON.stringify(record[name] ?? null) !== JSON.stringify(fields[name])) leftAlone.push(name);
  });
  if (fields.topics !== undefined || fields.addTopics || fields.removeTopics) importTopics(record, fields, leftAlone);
  if (fields.tags !== undefined) importTags(record, fields, leftAlone);
  // A phone that has registered knows its start token better than a file does.
  if (fields.liveStartToken && !(record.registeredAt && record.liveStartToken))
    record.liveStartToken = fields.liveStartToken;
  if (fields.optedOut) setOptedOut(record, true);
  else if (fields.optedOut === false && isOptedOut(record.state)) leftAlone.push('optedOut');
  see(record, dayIn(fields.firstSeenAt, now), dayIn(fields.lastSeenAt, now));
}

/** A device that has registered with Salvo knows better than an export does. */
function unsubscribe(record: SubscriberRecord, now: number): void {
  if (record.registeredAt === 0 && tokenState(record.state) !== DEAD) setTokenState(record, UNSUBSCRIBED, now);
}

/** Lays a phone's newer row over its older one. */
function absorb(record: SubscriberRecord, newer: SubscriberRecord): void {
  FIELDS.forEach((name) => {
    const bit = bitOf(name);
    if (newer.registeredFields & bit || (newer[name] !== undefined && !(record.registeredFields & bit))) {
      setField(record, name, newer[name]);
    }
  });
  // No other keys can encrypt for the new endpoint.
  record.keys = newer.keys ?? record.keys;
  record.liveStartToken = newer.liveStartToken ?? record.liveStartToken;

  const isListOwn = record.registeredFields & TOPIC_LIST_BIT;
  const removeTopics = newer.ownTopics.filter((topic) => !newer.topics.includes(topic));
  const addTopics = newer.topics.filter(
    (topic) => newer.ownTopics.includes(topic) || !(isListOwn || record.ownTopics.includes(topic)),
  );
  const topics = changedTopics(record.topics, { addTopics, removeTopics });
  record.topics = newer.registeredFields & TOPIC_LIST_BIT || topics.size > MAX_TOPICS ? newer.topics : [...topics];
  record.ownTopics = owning(record.ownTopics, newer.ownTopics, record.topics);

  const tags = mergeTags(newer.registeredFields & ALL_TAGS_CLEARED_BIT ? {} : record.tags, [
    ...newer.ownTags.map((key): [string, null] => [key, null]),
    ...Object.entries(newer.tags).filter(([key]) => newer.ownTags.includes(key) || !record.ownTags.includes(key)),
  ]);
  record.tags = tagsFit(tags) ? tags : newer.tags;
  record.ownTags = owning(record.ownTags, newer.ownTags, Object.keys(record.tags));

  record.registeredFields |= newer.registeredFields;
  if (isOptedOut(newer.state)) setOptedOut(record, true);
  if (!record.userId) record.formerUser = ownerOf(newer) ?? record.formerUser;
  see(record, newer.firstSeenDay, newer.lastSeenDay);
}

/** What follows when a change has signed someone in or out. The store then copies in a new user's attributes. */
function followUser(record: SubscriberRecord, before: SubscriberRecord | undefined, now: number): void {
  if (record.userId) record.formerUser = undefined;
  if (record.userId === before?.userId && record.formerUser === before?.formerUser) return;
  record.packedAttributes = '';
  const previous = before && !record.userId ? ownerOf(before) : undefined;
  record.formerUser ??= previous;
  const isSignOut = previous !== undefined && record.formerUser === previous;
  if (!isSignOut) record.signedInAt = record.userId && before ? now : 0;
  record.signedOutAt = isSignOut ? now : 0;
}

export interface Circumstances {
  /** The row that the new token had of its own before a change of token. */
  newer?: SubscriberRecord;
  /** Collects what an import would have changed, had no registration set it. */
  leftAlone?: string[];
}

function edit(record: SubscriberRecord, change: Change, now: number, { newer, leftAlone = [] }: Circumstances): void {
  const today = dayOf(now);
  switch (change.kind) {
    case 'register':
      if (newer) absorb(record, newer);
      // Anyone who has the app has its device key, so a move by one must not inherit a user's pushes.
      if (change.byDevice && record.token !== change.token) {
        record.userId = newer?.userId;
        record.registeredFields |= USER_ID_BIT;
      }
      record.token = change.token;
      update(record, change.fields);
      setTokenState(record, ACTIVE, now);
      record.registeredAt = now;
      see(record, today, today);
      return;
    case 'import':
      if (change.overwrite) release(record, change.fields);
      importSettings(record, change.fields, now, leftAlone);
      if (!change.active) unsubscribe(record, now);
      else if (tokenState(record.state) === UNSUBSCRIBED) setTokenState(record, ACTIVE, now);
      return;
    case 'update':
    case 'withdraw':
      update(record, change.fields);
      return;
    case 'unsubscribe':
      if (change.optedOut) setOptedOut(record, true);
      else unsubscribe(record, now);
      return;
    case 'arrive':
      absorb(record, change.twin);
      return;
    case 'open':
      see(record, today, today);
      return;
  }
}

/** The record after a change, or undefined if there is none. `current` is left as it was. */
export function applyChange(
  current: SubscriberRecord | undefined,
  change: Change,
  now: number,
  circumstances: Circumstances = {},
): SubscriberRecord | undefined {
  if (!current && change.kind === 'arrive')
    return { ...change.twin, platform: change.platform, liveStartToken: undefined };
  if (!current && change.kind !== 'register' && change.kind !== 'import') return undefined;
  if (change.kind === 'delete' || change.kind === 'depart') return undefined;
  if (change.kind === 'erase') return current && ownerOf(current) !== change.owner ? current : undefined;
  if (change.kind === 'purge') return current?.retiredDay === change.retiredDay ? undefined : current;
  const record = current ? { ...current } : blankRecord(change.platform, change.token);
  edit(record, change, now, circumstances);
  if (record.platform === 'web' && !record.keys) {
    throw invalidField('keys', 'a web subscriber needs {"p256dh": …, "auth": …} from its subscription');
  }
  followUser(record, current, now);
  return record;
}
