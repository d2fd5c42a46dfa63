import type { App } from '../../../shared/config/config.ts';
import { DAY_MS, iso } from '../../../shared/domain/common/clock.ts';
import { invalidField, SalvoError } from '../../../shared/domain/common/errors.ts';
import { memo } from '../../../shared/domain/common/memo.ts';
import { unpackTags } from '../../../shared/domain/packed/tags.ts';
import { isActive, isOptedOut, optOutOf, tokenState } from '../../../shared/domain/readers/record.ts';
import {
  canonicalToken,
  isFcmToken,
  namesOf,
  type Preferences,
  type Subscriber,
} from '../../../shared/domain/readers/subscriber.ts';
import { checkToken } from '../../../shared/providers/payloads/check.ts';
import { placesOf } from '../../../shared/store/database.ts';
import type { HashTag } from '../../../shared/store/keys.ts';
import { type Change, type ChangeResult, changeSubscribers } from '../../../shared/store/subscribers/change.ts';
import { findAt, findByTokens, type Stored, type TokenRef } from '../../../shared/store/subscribers/find.ts';
import { followMoves, idSteps } from '../../../shared/store/subscribers/id-ranges.ts';
import { subscriberId } from '../../../shared/store/subscribers/indexes.ts';
import { PAGE_IDS } from '../../../shared/store/subscribers/pages.ts';
import { batched } from '../batched.ts';
import type { Context } from '../context.ts';
import { findDevices, locationIn, type Target } from './devices.ts';

const STEP_IDS = 1000;

/** These share no step with changes that need room, which Redis refuses whole when it is full. */
export const changeDespiteMemory = batched((store, app, changes: Change[]) =>
  changeSubscribers(store, app, changes, { despiteMemory: true }),
);

const find = batched(findDevices);
const findByToken = batched(findByTokens);

const dateOf = memo((day: number) => (day ? iso(day * DAY_MS) : undefined));

export function present(app: App, { location, record }: Pick<Stored, 'location' | 'record'>): Subscriber {
  const { platform, token, state, keys, userId, timezone, quietHours, locale, appVersion, screen, topics, tags } =
    record;
  return {
    id: subscriberId(location),
    platform,
    token,
    provider: platform === 'ios' && isFcmToken(token) ? 'fcm' : undefined,
    active: isActive(tokenState(state), app.rejected[platform]),
    optedOut: isOptedOut(state),
    optedOutBy: optOutOf(record)?.by,
    consentChangedAt: record.consentChangedAt ? iso(record.consentChangedAt) : undefined,
    keys,
    userId,
    timezone,
    quietHours,
    locale,
    appVersion,
    screen,
    liveStartToken: record.liveStartToken,
    topics,
    tags,
    attributes: record.packedAttributes ? unpackTags(record.packedAttributes) : undefined,
    firstSeenAt: dateOf(record.firstSeenDay),
    lastSeenAt: dateOf(record.lastSeenDay),
  };
}

/** The checks that need the app's settings, and the token as it is stored. Imports use this too. */
export function checkedToken(app: App, { platform, token }: TokenRef): TokenRef {
  checkToken(app, platform, token);
  return { platform, token: canonicalToken(platform, token) };
}

export async function requireDevice({ store }: Context, app: App, ref: TokenRef): Promise<Stored> {
  const device = await findByToken(store, app.name, checkedToken(app, ref));
  if (!device) throw new SalvoError('not-found', 'token: no subscriber has it.');
  return device;
}

export async function readPreferences(context: Context, app: App, ref: TokenRef): Promise<Preferences> {
  const { topics, quietHours = null, state } = (await requireDevice(context, app, ref)).record;
  return { topics, quietHours, optedOut: isOptedOut(state) };
}

export async function lookUp({ store }: Context, app: App, target: Target): Promise<Subscriber[]> {
  return (await find(store, app.name, target)).map((device) => present(app, device));
}

export async function requireSubscriber(context: Context, app: App, id: string): Promise<Subscriber> {
  const [subscriber] = await lookUp(context, app, { id });
  if (subscriber) return subscriber;
  throw new SalvoError('not-found', 'id: this app has no subscriber with that id. One looks like ios-0-17.');
}

/** Every subscriber after `cursor`, a step of ids at a time, in an order that never changes. */
export async function* subscribersAfter(
  context: Context,
  app: App,
  cursor?: string,
  stepIds = STEP_IDS,
): AsyncGenerator<Stored[]> {
  const { store } = context;
  const places = placesOf(store, app.name);
  const from = cursor ? locationIn(store, app.name, cursor) : undefined;
  if (cursor && !from) throw invalidField('cursor', 'give the `next` value of the page before');
  const first = from
    ? places.findIndex(({ platform, shard }) => platform === from.platform && shard === from.shard)
    : 0;
  for (const [position, place] of places.slice(first).entries()) {
    const { platform, shard } = place;
    for await (const { afterId, lastId } of idSteps(store, place, stepIds, position === 0 ? from?.id : 0)) {
      const found = await findAt(
        store,
        Array.from({ length: lastId - afterId }, (_unused, offset) => ({
          app: app.name,
          platform,
          shard,
          id: afterId + 1 + offset,
        })),
      );
      yield found.filter((device) => device !== undefined);
    }
  }
}

export async function pageSubscribers(
  context: Context,
  app: App,
  { cursor, limit }: { cursor?: string; limit: number },
): Promise<{ subscribers: Subscriber[]; next: string | null }> {
  const found: Subscriber[] = [];
  for await (const some of subscribersAfter(context, app, cursor, Math.max(limit + 1, PAGE_IDS))) {
    if (found.push(...some.map((device) => present(app, device))) > limit) break;
  }
  const subscribers = found.slice(0, limit);
  return { subscribers, next: found.length > limit ? (subscribers.at(-1)?.id ?? null) : null };
}

/** Deleting what is not there is no error, and keeps a later import from storing it. */
export async function deleteToken(
  { store }: Context,
  app: App,
  token: string,
  touched: HashTag[],
): Promise<ChangeResult[]> {
  const stored = (await find(store, app.name, { token })).map(({ record: { platform, token } }) => ({
    platform,
    token,
  }));
  const names = stored.length > 0 ? stored : namesOf(token);
  return Promise.all(names.map((name) => changeDespiteMemory(store, app.name, { kind: 'delete', ...name, touched })));
}

export async function deleteSubscriber(
  context: Context,
  app: App,
  id: string,
  touched: HashTag[],
): Promise<ChangeResult> {
  const { store } = context;
  const named = locationIn(store, app.name, id);
  if (!named) throw new SalvoError('not-found', "id: that is no subscriber's id. One looks like ios-0-17.");
  const location = await followMoves(store.redis, named);
  touched.push(location.shard);
  return (await changeSubscribers(store, app.name, [{ kind: 'delete', location, touched }]))[0] as ChangeResult;
}
