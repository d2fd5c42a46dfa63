// OpenID Connect's authorization code flow, with PKCE.
import { LRUCache } from 'lru-cache';
import * as oidc from 'openid-client';
import type { OidcSettings } from '../../../shared/config/sign-in.ts';
import type { Person } from '../../../shared/domain/access/groups.ts';
import { HOUR_MS } from '../../../shared/domain/common/clock.ts';
import { wellFormed } from '../../../shared/domain/common/fields.ts';
import { proxiedAgent } from '../../../shared/providers/requests/proxy.ts';
import { hashOf } from '../../../shared/store/access/secrets.ts';

const TIMEOUT_SECONDS = 10;
const MAX_NAME_LENGTH = 100;

type Claims = Record<string, unknown>;

export async function discover({ issuer, clientId, clientSecret }: OidcSettings): Promise<oidc.Configuration> {
  const [{ fetch }, dispatcher] = await Promise.all([import('undici'), proxiedAgent()]);
  const viaProxy = (url: string, options: object): Promise<unknown> => fetch(url, { ...options, dispatcher });
  return oidc.discovery(new URL(issuer), clientId, clientSecret, undefined, {
    timeout: TIMEOUT_SECONDS,
    [oidc.customFetch]: viaProxy as oidc.CustomFetch,
    // The config allows plain HTTP on loopback alone.
    execute: issuer.startsWith('http:') ? [oidc.allowInsecureRequests] : [],
  });
}

const discovered = new LRUCache<OidcSettings, oidc.Configuration>({ max: 8, ttl: HOUR_MS, fetchMethod: discover });

/** All three follow from one secret, which only the browser that began the sign-in holds. */
function checksOf(secret: string): { state: string; nonce: string; verifier: string } {
  return { state: hashOf(`state ${secret}`), nonce: hashOf(`nonce ${secret}`), verifier: hashOf(`verifier ${secret}`) };
}

/** Where to send the browser. */
export async function beginSignIn(settings: OidcSettings, secret: string): Promise<URL> {
  const { state, nonce, verifier } = checksOf(secret);
  return oidc.buildAuthorizationUrl(await discovered.forceFetch(settings), {
    redirect_uri: settings.redirectUri,
    scope: [...new Set(['openid', ...settings.scopes])].join(' '),
    state,
    nonce,
    code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
  });
}

/** A claim's name may have dots of its own, as a URL does, or be a path such as `realm_access.roles`. */
function claimAt(claims: Claims, name: string): unknown {
  return claims[name] ?? name.split('.').reduce<unknown>((value, part) => Object(value)[part], claims);
}

function lineOf(claim: unknown): string {
  if (typeof claim !== 'string') return '';
  return wellFormed(
    claim
      .replace(/[\p{Cc}\s]+/gu, ' ')
      .trim()
      .slice(0, MAX_NAME_LENGTH),
  );
}

/** Trades the provider's answer, which is the query of the callback, for the person. */
export async function finishSignIn(
  settings: OidcSettings,
  secret: string,
  query: string,
): Promise<{ person: Person; email: string }> {
  const provider = await discovered.forceFetch(settings);
  const { state, nonce, verifier } = checksOf(secret);
  const tokens = await oidc.authorizationCodeGrant(provider, new URL(`${settings.redirectUri}?${query}`), {
    expectedState: state,
    expectedNonce: nonce,
    pkceCodeVerifier: verifier,
  });
  const idToken = tokens.claims() as oidc.IDToken;
  // Some providers put the name and the groups in the ID token, and others give them only on request.
  const isWhole = idToken.name && claimAt(idToken, settings.groupsClaim);
  const mustAsk = !isWhole && provider.serverMetadata().userinfo_endpoint;
  const claims = { ...(mustAsk && (await oidc.fetchUserInfo(provider, tokens.access_token, idToken.sub))), ...idToken };
  const name = [claims.name, claims.email, claims.preferred_username, claims.sub].map(lineOf).find(Boolean) ?? '';
  const groups = [claimAt(claims, settings.groupsClaim)].flat().filter((group) => typeof group === 'string');
  return { person: { issuer: settings.issuer, subject: claims.sub, name, groups }, email: lineOf(claims.email) };
}

/** What went wrong, with the provider's own words where it gave any. It holds no token. */
export function describeFault(error: unknown): string {
  const { message, error: code, error_description: description, cause } = Object(error);
  return [message, code, description, cause instanceof Error && cause.message].map(lineOf).filter(Boolean).join(': ');
}
