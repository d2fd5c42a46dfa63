import type { App } from '../../../shared/config/config.ts';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { unpackTags } from '../../../shared/domain/packed/tags.ts';
import { userKey } from '../../../shared/domain/readers/record.ts';
import type { Erasure, User, UserFields } from '../../../shared/domain/readers/user.ts';
import { pseudonymOf } from '../../../shared/store/access/pseudonyms.ts';
import { eraseFromUserLists } from '../../../shared/store/audiences/user-lists.ts';
import { erasePushes } from '../../../shared/store/personal/erase-pushes.ts';
import type { Store } from '../../../shared/store/store.ts';
import { readUsers } from '../../../shared/store/subscribers/attributes.ts';
import { eraseFromEvents } from '../../../shared/store/subscribers/erase-events.ts';
import { findByOwners, findOwned } from '../../../shared/store/subscribers/find.ts';
import { changeUsers, deleteUser } from '../../../shared/store/subscribers/users.ts';
import { batched } from '../batched.ts';
import type { Context } from '../context.ts';
import { present } from './subscribers.ts';

const change = batched(changeUsers);
const readUser = batched(readUsers);
const findOfUser = batched(findByOwners);

async function attributesOf(store: Store, app: App, userId: string): Promise<User['attributes']> {
  return unpackTags((await readUser(store, app.name, userKey(userId))).packedAttributes);
}

async function describeUser(context: Context, app: App, userId: string): Promise<User> {
  const [attributes, owned] = await Promise.all([
    attributesOf(context.store, app, userId),
    findOfUser(context.store, app.name, userKey(userId)),
  ]);
  const all = owned.map((device) => present(app, device));
  const [devices, signedOut] = [all.filter((one) => one.userId), all.filter((one) => !one.userId)];
  return { userId, attributes, devices, signedOutDevices: signedOut.length > 0 ? signedOut : undefined };
}

export async function requireUser(context: Context, app: App, userId: string): Promise<User> {
  const user = await describeUser(context, app, userId);
  if (user.signedOutDevices || user.devices.length + Object.keys(user.attributes).length > 0) return user;
  throw new SalvoError('not-found', 'userId: this app has no user with that id, which is matched exactly.');
}

export async function updateUser(context: Context, app: App, userId: string, fields: UserFields): Promise<User> {
  const { store } = context;
  const { optedOut, attributes, addTopics } = fields;
  const needsRoom = attributes !== undefined || addTopics !== undefined;
  // An opt-out goes first and alone, so that it is stored even if Redis has no room for the rest.
  if (optedOut && needsRoom) await changeUsers(store, app.name, [{ userId, optedOut }]);
  if (needsRoom) await store.assertRoom();
  const user = { ...fields, userId };
  const [result] = needsRoom ? [await change(store, app.name, user)] : await changeUsers(store, app.name, [user]);
  if (result?.outcome === 'refused') throw result.error;
  return describeUser(context, app, userId);
}

/** What erasing the user would remove. */
export async function previewErasure({ store }: Context, app: App, userId: string): Promise<Erasure> {
  const [devices, attributes, auditTarget] = await Promise.all([
    findOwned(store, app.name, userKey(userId)),
    attributesOf(store, app, userId),
    pseudonymOf(store, app.name, userId),
  ]);
  return { devices: devices.length, attributes: Object.keys(attributes).length, auditTarget };
}

/** A hash of each token stays, so that no import brings the devices back. */
export async function eraseUser(context: Context, app: App, userId: string): Promise<Erasure> {
  const { store } = context;
  const found = await previewErasure(context, app, userId);
  // The pushes go first: once the devices are gone, a repeat could not find those that were sent to their tokens.
  const owned = (await findOwned(store, app.name, userKey(userId))).map(({ location }) => location);
  await erasePushes(store, app.name, userId, owned);
  const devices = await deleteUser(store, app.name, userId);
  await eraseFromUserLists(store, app.name, userId);
  await eraseFromEvents(store, app.name, userId);
  return { ...found, devices };
}
