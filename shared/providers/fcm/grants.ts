// The three ways to a Google access token.
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Agent, RequestInit } from 'undici';
import { errorText } from '../../domain/common/errors.ts';
import type { AccessToken, GrantSource } from '../requests/credential.ts';
import { connectionProblem } from '../requests/obstacles.ts';
import { proxiedAgent } from '../requests/proxy.ts';
import type { FcmSettings } from './settings.ts';

const SCOPE = 'https://www.googleapis.com/auth/firebase.messaging';
const REREAD_MS = 10_000;
const EXCHANGE_TIMEOUT_MS = 15_000;
const SERVICE = "Google's token service";

/** A token that a sidecar keeps fresh. */
export function fileGrants(path: string): GrantSource {
  return async () => {
    const token = (await readFile(path, 'utf8').catch(() => '')).trim();
    if (/^[!-~]+$/.test(token)) return { headers: { authorization: `Bearer ${token}` }, lifeMs: REREAD_MS };
    throw new Error('fcm.accessTokenFile must be readable and hold only an access token. Check what writes it.');
  };
}

/** Google's library has its token URL built in. A `tokenEndpoint` with no path keeps the library's. */
function relayed(url: URL, tokenEndpoint: string | undefined): URL {
  if (!tokenEndpoint) return url;
  const relay = new URL(tokenEndpoint);
  return relay.pathname === '/' ? new URL(url.pathname + url.search, relay) : relay;
}

/** Each exchange has a new client, which has no cached token and reads the key's file again. */
async function exchange(settings: FcmSettings, projectId: string, dispatcher: Agent): Promise<AccessToken> {
  const [{ GoogleAuth, UserRefreshClient }, { fetch }] = await Promise.all([
    import('google-auth-library'),
    import('undici'),
  ]);
  const send = (url: URL, { method, headers, body }: RequestInit): Promise<unknown> =>
    fetch(relayed(new URL(url), settings.tokenEndpoint), { method, headers, body, dispatcher });
  const file = settings.serviceAccountFile;
  const client = await new GoogleAuth({
    credentials: file ? JSON.parse(new TextDecoder().decode(await readFile(file))) : undefined,
    scopes: SCOPE,
    projectId,
    clientOptions: { transporterOptions: { fetchImplementation: send as typeof globalThis.fetch } },
  }).getClient();
  const { token } = await client.getAccessToken();
  // Google bills a person's calls to no project unless the request names one.
  const billed = client.quotaProjectId ?? (client instanceof UserRefreshClient ? projectId : undefined);
  return {
    headers: { authorization: `Bearer ${token}`, ...(billed && { 'x-goog-user-project': billed }) },
    lifeMs: Math.max((client.credentials.expiry_date ?? 0) - Date.now(), REREAD_MS),
  };
}

/** From a service account's file or, without one, from the machine's default credentials. */
export function googleGrants(settings: FcmSettings, projectId: string): GrantSource {
  const advice = settings.serviceAccountFile
    ? "Check that the key in fcm.serviceAccountFile has not been deleted, and this machine's clock."
    : 'Give fcm.serviceAccountFile, or set up Application Default Credentials.';
  return async () => {
    let unreachable: string | undefined;
    const agent = await proxiedAgent({}, (error, origin) => {
      unreachable = connectionProblem({ name: SERVICE, origin }, error);
      return error;
    });
    const timeout = sleep(EXCHANGE_TIMEOUT_MS, undefined, { ref: false }).then(() => {
      throw new Error('no answer in time');
    });
    try {
      return await Promise.race([exchange(settings, projectId, agent), timeout]);
    } catch (error) {
      // An error in parsing a key's file quotes it.
      const cause = /JSON/.test(errorText(error)) ? 'its file is not JSON' : errorText(error).slice(0, 300);
      throw new Error(unreachable ?? `Google gave no access token for FCM (${cause}). ${advice}`);
    } finally {
      await agent.destroy();
    }
  };
}
