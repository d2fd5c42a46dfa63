// Google's and Huawei's token endpoints, and the access tokens that they have issued.
import { createPublicKey, type KeyObject, randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { readText, type SimulatorCredentials } from '../credentials.ts';
import { bearerOf, header, json, originOf, type Reply, type Request } from '../exchange.ts';
import { CLOCK_SKEW_SECONDS, verifyJwt } from './jwt.ts';

const GOOGLE_AUDIENCE = 'https://oauth2.googleapis.com/token';
const JWT_BEARER = 'urn:ietf:params:oauth:grant-type:jwt-bearer';
const SCOPES = ['firebase.messaging', 'cloud-platform'].map((name) => `https://www.googleapis.com/auth/${name}`);
const MAX_ASSERTION_SECONDS = 3600;
const MAX_LIVE_TOKENS = 10_000;

/** A second app with the same secret, to which no token belongs. */
export const OTHER_HUAWEI_APP = '100000002';

type Issuer = 'fcm' | 'huawei';

export function oauthError(error: string | number, description?: string, status = 400): Reply {
  return json(status, { error, error_description: description });
}

export class OAuth {
  /** Access tokens issued so far. */
  readonly issued: Record<Issuer, number> = { fcm: 0, huawei: 0 };
  readonly #live = new LRUCache<string, { issuer: Issuer; expiresMs: number; isUser: boolean }>({
    max: MAX_LIVE_TOKENS,
  });
  readonly #credentials: SimulatorCredentials;
  readonly #googleKey: KeyObject;
  readonly #fileToken: string;
  readonly #huaweiSecret: string;
  readonly #now: () => number;
  readonly #lifeSeconds: number;

  constructor(credentials: SimulatorCredentials, now: () => number, lifeSeconds: number) {
    this.#credentials = credentials;
    this.#googleKey = createPublicKey(JSON.parse(readText(credentials.fcm.serviceAccountFile)).private_key);
    this.#fileToken = readText(credentials.fcm.accessTokenFile);
    this.#huaweiSecret = readText(credentials.huawei.clientSecretFile);
    this.#now = now;
    this.#lifeSeconds = lifeSeconds;
  }

  exchange(request: Request, acceptAll: boolean): Reply {
    const issuer = request.path === '/token' ? 'fcm' : 'huawei';
    const refusal = acceptAll ? undefined : this.#check(request, issuer);
    if (refusal) return refusal;
    const token = randomBytes(32).toString('base64url');
    const isUser = new URLSearchParams(request.body.toString()).has('refresh_token');
    this.#live.set(token, { issuer, isUser, expiresMs: this.#now() + this.#lifeSeconds * 1000 });
    this.issued[issuer]++;
    return json(200, { access_token: token, expires_in: this.#lifeSeconds, token_type: 'Bearer' });
  }

  allows(request: Request, issuer: Issuer): boolean {
    const token = bearerOf(request) ?? '';
    if (issuer === 'fcm' && token === this.#fileToken) return true;
    const grant = this.#live.get(token);
    return grant?.issuer === issuer && grant.expiresMs > this.#now();
  }

  /** Whether the request's access token is a person's, as `gcloud auth application-default login` gives. */
  isUser(request: Request): boolean {
    return this.#live.get(bearerOf(request) ?? '')?.isUser ?? false;
  }

  revoke(): void {
    this.#live.clear();
  }

  #check(request: Request, issuer: Issuer): Reply | undefined {
    if (
      request.method !== 'POST' ||
      !header(request, 'content-type')?.startsWith('application/x-www-form-urlencoded')
    ) {
      return oauthError('invalid_request', 'Send a form with POST.');
    }
    const form = new URLSearchParams(request.body.toString());
    return issuer === 'fcm' ? this.#checkGoogle(form, `${originOf(request)}/token`) : this.#checkHuawei(form);
  }

  #checkGoogle(form: URLSearchParams, endpoint: string): Reply | undefined {
    if (form.get('grant_type') === 'refresh_token') {
      return form.get('refresh_token') === this.#fileToken ? undefined : oauthError('invalid_grant', 'Bad Request');
    }
    if (form.get('grant_type') !== JWT_BEARER) return oauthError('unsupported_grant_type', 'Invalid grant_type.');
    const jwt = verifyJwt(form.get('assertion') ?? '', 'RS256', this.#googleKey);
    if (!jwt) return oauthError('invalid_grant', 'Invalid JWT Signature.');
    const { iss, aud, scope = '', iat = 0, exp = 0 } = jwt;
    const seconds = this.#now() / 1000;
    if (iss !== this.#credentials.fcm.clientEmail)
      return oauthError('invalid_grant', 'Invalid grant: account not found');
    if (aud !== GOOGLE_AUDIENCE && aud !== endpoint) {
      return oauthError('invalid_grant', 'Invalid JWT: Failed audience check.');
    }
    if (exp <= seconds || exp - iat > MAX_ASSERTION_SECONDS || iat > seconds + CLOCK_SKEW_SECONDS) {
      return oauthError('invalid_grant', 'Invalid JWT: Token must be a short-lived token. Check iat and exp.');
    }
    if (scope.split(' ').some((one) => SCOPES.includes(one))) return undefined;
    return oauthError('invalid_scope', 'Invalid OAuth scope or ID token audience provided.');
  }

  #checkHuawei(form: URLSearchParams): Reply | undefined {
    if (form.get('grant_type') !== 'client_credentials') return oauthError(1101, 'invalid grant_type');
    if (![this.#credentials.huawei.clientId, OTHER_HUAWEI_APP].includes(form.get('client_id') ?? ''))
      return oauthError(1101, 'invalid client_id');
    return form.get('client_secret') === this.#huaweiSecret ? undefined : oauthError(1101, 'invalid client_secret');
  }
}
