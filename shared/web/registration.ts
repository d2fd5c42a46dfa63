// Keeps the browser's subscription and Salvo's subscriber the same. Pages and the service worker both use it.
import { type Call, type CallOptions, Transport } from '../client/transport.ts';
import type { Registration } from '../client/types.ts';
import { recall, remember, type Settings } from './memory.ts';

/** What a page may say about its reader. A device key can clear `userId`, and set it only through `identity`. */
export type Fields = Omit<Registration, 'platform' | 'token' | 'keys' | 'provider' | 'userId'> & { userId?: null };

/** Each of a device's calls is safe to repeat, so the transport tries it again through a passing fault. */
export function callSalvo<Reply>({ url, app, deviceKey }: Settings, call: Call): Promise<Reply> {
  const path = `/v1/apps/${encodeURIComponent(app)}${call.path}`;
  return new Transport({ url, key: deviceKey }).json({ ...call, path });
}

/** Pages and the worker take turns, so that quick changes arrive in order although one is being tried again. */
export async function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  return navigator.locks.request('salvo', work);
}

/** A subscription under another key, such as the last vendor's, can get no push from Salvo, so it is replaced. */
async function subscriptionOf(pushManager: PushManager, publicKey: string): Promise<PushSubscription> {
  const options = { userVisibleOnly: true, applicationServerKey: publicKey.replace(/=+$/, '') };
  try {
    return await pushManager.subscribe(options);
  } catch (error) {
    const old = (error as Error).name === 'InvalidStateError' && (await pushManager.getSubscription());
    if (!old) throw error;
    if (!(await recall('token'))) await remember('token', old.endpoint);
    await old.unsubscribe();
    return pushManager.subscribe(options);
  }
}

/** The token is remembered only once Salvo has it, so a move to a new one is repeated until it has worked. */
export async function register(
  settings: Settings,
  pushManager: PushManager,
  fields: Fields,
  options?: CallOptions,
): Promise<void> {
  const { endpoint: token, keys } = (await subscriptionOf(pushManager, settings.publicKey)).toJSON();
  const json = {
    previousToken: await recall('token'),
    timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    locale: navigator.language,
    ...fields,
    platform: 'web',
    token,
    keys,
  };
  await callSalvo(settings, { ...options, method: 'PUT', path: '/subscribers', json });
  await remember('token', token);
}
