import { PLATFORMS } from '../../../shared/domain/common/fields.ts';
import { canonicalToken, isToken } from '../../../shared/domain/readers/subscriber.ts';
import type { Database } from '../../../shared/store/database.ts';
import { findByTokens, findByUsers, type Stored, type TokenRef } from '../../../shared/store/subscribers/find.ts';

/** A user's devices, or the device with a token. */
export interface Target {
  userId?: string;
  token?: string;
}

/** A token alone does not say its platform, so each platform that it could belong to is tried. */
export function refsOf(token: string): TokenRef[] {
  return PLATFORMS.filter((platform) => isToken(platform, token)).map((platform) => ({
    platform,
    token: canonicalToken(platform, token),
  }));
}

/** The devices of each target. */
export async function findDevices(db: Database, app: string, targets: readonly Target[]): Promise<Stored[][]> {
  const refs = targets.map(({ token }) => (token === undefined ? [] : refsOf(token)));
  const userIds = targets.flatMap(({ userId }) => userId ?? []);
  const [byToken, byUser] = await Promise.all([findByTokens(db, app, refs.flat()), findByUsers(db, app, userIds)]);
  const [tokens, users] = [byToken.values(), byUser.values()];
  return targets.map(({ userId }, position) => [
    ...(refs[position] ?? []).flatMap(() => tokens.next().value ?? []),
    ...(userId === undefined ? [] : (users.next().value ?? [])),
  ]);
}
