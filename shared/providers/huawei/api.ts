import type { AccessToken } from '../requests/credential.ts';
import { Http1Client } from '../requests/http1.ts';
import { fieldsOf, type Reply, reasonIn } from '../requests/reply.ts';
import { splitEndpoint } from '../settings.ts';
import type { HuaweiSettings } from './settings.ts';

const HOST = 'https://push-api.cloud.huawei.com';
const TOKEN_URL = 'https://oauth-login.cloud.huawei.com/oauth2/v3/token';
/** A reply may list every token of its request. */
const MAX_REPLY_BYTES = 5_000_000;

export function sendUrl({ endpoint = HOST, clientId }: HuaweiSettings): URL {
  const { origin, prefix } = splitEndpoint(endpoint);
  return new URL(`${origin}${prefix}/v1/${clientId}/messages:send`);
}

/** Push Kit's two calls. */
export class HuaweiApi {
  private readonly client = new Http1Client('Huawei', MAX_REPLY_BYTES);
  readonly settings: HuaweiSettings;
  private readonly secret: string;

  constructor(settings: HuaweiSettings, secret: string) {
    this.settings = settings;
    this.secret = secret;
  }

  async grant(): Promise<AccessToken> {
    const { clientId, tokenEndpoint = TOKEN_URL } = this.settings;
    const form = new URLSearchParams({
      grant_type: 'client_credentials',
      client_id: clientId,
      client_secret: this.secret,
    });
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    const { status, body } = await this.client.post(new URL(tokenEndpoint), headers, form.toString());
    const fields = fieldsOf<{ access_token: string; expires_in: number; error: unknown }>(body);
    const lifeMs = Number(fields.expires_in) * 1000;
    if (fields.access_token && lifeMs > 0)
      return { headers: { authorization: `Bearer ${fields.access_token}` }, lifeMs };
    const cause = fields.error ? `error ${reasonIn(String(fields.error))}` : `status ${status}`;
    throw new Error(`Huawei gave no access token (${cause}). Check huawei.clientId and huawei.clientSecretFile.`);
  }

  send(headers: AccessToken['headers'], body: string): Promise<Reply> {
    return this.client.post(sendUrl(this.settings), { ...headers, 'content-type': 'application/json' }, body);
  }

  close(): Promise<void> {
    return this.client.close();
  }
}
