// Stores and changes subscribers.
import type { App } from '../../../shared/config/config.ts';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import type { Change } from '../../../shared/domain/readers/changes.ts';
import { TOO_MANY, type Unread } from '../../../shared/domain/readers/salvage.ts';
import type { Registration, Subscriber, Update } from '../../../shared/domain/readers/subscriber.ts';
import { explainRedisFault } from '../../../shared/store/redis/faults.ts';
import type { Store } from '../../../shared/store/store.ts';
import type { ChangeResult } from '../../../shared/store/subscribers/change.ts';
import { changeDevices } from '../../../shared/store/subscribers/twins.ts';
import { noteUnread } from '../../../shared/store/subscribers/unread.ts';
import { batched } from '../batched.ts';
import type { Context } from '../context.ts';
import { verifyIdentity } from './identity.ts';
import { withinTopicLimit } from './new-topics.ts';
import { admit, changeDespiteMemory, present } from './subscribers.ts';

const change = batched(changeDevices);
const note = batched(async (store, app, lists: Unread[][]) => {
  await noteUnread(store, app, lists.flat());
  return lists;
});

const NOT_STORED = new SalvoError('not-found', 'token: no subscriber has it. Register one with PUT.');

function subscriberIn(app: App, result: ChangeResult): Subscriber {
  if ('record' in result) return present(app, result);
  throw result.outcome === 'refused' ? result.error : NOT_STORED;
}

/** Runs `write`. If Redis is too full for that, a sign-out or an opt-out among `fields` is still stored, alone. */
async function orWithdraw(
  store: Store,
  app: App,
  { platform, token, previousToken, userId, optedOut }: Registration,
  write: () => Promise<ChangeResult>,
): Promise<ChangeResult> {
  try {
    await store.assertRoom();
    return await write();
  } catch (error) {
    const { code } = error instanceof SalvoError ? error : (explainRedisFault(error) ?? {});
    if (code !== 'out-of-memory' || (userId !== null && !optedOut)) throw error;
    const fields = { userId: userId === null ? null : undefined, optedOut: optedOut || undefined };
    const refs = [token, previousToken || token].map((one) => admit(app, { platform, token: one }));
    const [result, previous] = await Promise.all(
      refs.map((ref) => changeDespiteMemory(store, app.name, { kind: 'withdraw', ...ref, fields })),
    );
    // A change of token has not been stored, so the app must send it again.
    const isMove = refs[0]?.token !== refs[1]?.token && previous && 'record' in previous;
    if (isMove || !result || !('record' in result)) throw error;
    return result;
  }
}

function write(store: Store, app: App, fields: Registration, byDevice: boolean): Promise<ChangeResult> {
  return change(store, app.name, { kind: 'register', ...admit(app, fields), fields, byDevice });
}

/** An `identity` that holds becomes the `userId`, unless the registration says who is signed in, or that nobody is. */
async function identified(
  store: Store,
  app: App,
  { identity, ...fields }: Registration,
  unread: Unread[],
): Promise<Registration> {
  if (!identity || fields.userId !== undefined) return fields;
  const { userId, fault } = await verifyIdentity(store, app, identity);
  if (fault) unread.push({ field: 'identity', sample: fault });
  return { ...fields, userId };
}

export async function register({ store }: Context, app: App, given: Registration): Promise<Subscriber> {
  const fields = await identified(store, app, given, []);
  return subscriberIn(app, await orWithdraw(store, app, fields, () => write(store, app, fields, false)));
}

/** Tags or topics that would take the subscriber past its limits are left out. */
async function writeWhatFits(store: Store, app: App, fields: Registration, unread: Unread[]): Promise<ChangeResult> {
  const result = await write(store, app, fields, true);
  const field = result.outcome === 'refused' ? result.error.field : undefined;
  if ((field !== 'tags' && field !== 'topics') || !(fields[field] || (field === 'topics' && fields.addTopics)))
    return result;
  unread.push({ field, sample: TOO_MANY });
  const less = field === 'tags' ? { tags: undefined } : { topics: undefined, addTopics: undefined };
  return writeWhatFits(store, app, { ...fields, ...less }, unread);
}

/** With the public key. `unread` is what `salvage` has taken out of the registration. */
export async function registerDevice(
  { store }: Context,
  app: App,
  given: Registration,
  unread: Unread[],
): Promise<void> {
  if (typeof given.userId === 'string') {
    throw new SalvoError(
      'forbidden',
      'userId: a device key may only clear it. Send identity, or set it from your back end.',
    );
  }
  const fields = await identified(store, app, given, unread);
  const result = await orWithdraw(store, app, fields, () =>
    withinTopicLimit(store, app, fields, unread, (admitted) => writeWhatFits(store, app, admitted, unread)),
  );
  if (result.outcome === 'refused') throw result.error;
  if (unread.length > 0) await note(store, app.name, unread);
}

export async function updateSubscriber({ store }: Context, app: App, fields: Update): Promise<Subscriber> {
  const update: Change = { kind: 'update', ...admit(app, fields), fields };
  return subscriberIn(app, await orWithdraw(store, app, fields, () => change(store, app.name, update)));
}
