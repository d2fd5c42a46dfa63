import { namesOf } from '../../../shared/domain/readers/subscriber.ts';
import type { Database } from '../../../shared/store/database.ts';
import { findByTokens, findByUsers, type Stored } from '../../../shared/store/subscribers/find.ts';

/** A user's devices, or the device with a token. */
export interface Target {
  userId?: string;
  token?: string;
}

/** The devices of each target. */
export async function findDevices(db: Database, app: string, targets: readonly Target[]): Promise<Stored[][]> {
  const refs = targets.map(({ token }) => (token === undefined ? [] : namesOf(token)));
  const userIds = targets.flatMap(({ userId }) => userId ?? []);
  const [byToken, byUser] = await Promise.all([findByTokens(db, app, refs.flat()), findByUsers(db, app, userIds)]);
  const tokens = byToken.values();
  const users = byUser.values();
  return targets.map(({ userId }, position) => [
    ...(refs[position] ?? []).flatMap(() => tokens.next().value ?? []),
    ...(userId === undefined ? [] : (users.next().value ?? [])),
  ]);
}
