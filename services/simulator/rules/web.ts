// A browser's push service, by RFC 8030 and 8292, with the reasons that Apple's gives unless it is another's.
import { createPublicKey } from 'node:crypto';
import { memo } from '../../../shared/domain/common/memo.ts';
import type { SimulatorCredentials } from '../credentials.ts';
import { header, originOf, parseJson, type Request } from '../exchange.ts';
import type { ForcedReply } from '../faults.ts';
import { decryptPush } from '../web-subscription.ts';
import { browserRules, webError } from './browsers.ts';
import { CLOCK_SKEW_SECONDS, verifyJwt } from './jwt.ts';
import { MAX_PAYLOAD_BYTES, type ProviderRules, type Push } from './provider-rules.ts';

const MAX_JWT_SECONDS = 86_400;
const WRONG_KEY = { status: 403, reason: 'VapidPkHashMismatch' };

function skim(request: Request): Push {
  return { tokens: [originOf(request) + request.path] };
}

/** The reason for a 400, if there is one. */
function headerFault(request: Request): string | undefined {
  if (!/^\d+$/.test(header(request, 'ttl') ?? '')) return 'BadTtl';
  if (!/^(very-low|low|normal|high)$/.test(header(request, 'urgency') ?? 'normal')) return 'BadUrgency';
  if (!/^[\w-]{1,32}$/.test(header(request, 'topic') ?? 'none')) return 'BadWebPushTopic';
  return request.body.length > 0 && header(request, 'content-encoding') !== 'aes128gcm'
    ? 'BadWebPushRequest'
    : undefined;
}

export function webRules({ web }: SimulatorCredentials, now: () => number): ProviderRules {
  const point = Buffer.from(web.publicKey, 'base64url');
  const [x, y] = [point.toString('base64url', 1, 33), point.toString('base64url', 33)];
  const key = createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y } });
  const verified = memo((jwt) => verifyJwt(jwt, 'ES256', key));
  const browserFault = browserRules(now);

  function authenticate(request: Request): ForcedReply | undefined {
    const parameter = (name: string): string | undefined =>
      request.headers.authorization?.match(`^[Vv]apid (?:.*, *)?${name}=([\\w.-]+)`)?.[1];
    const [jwt, publicKey] = [parameter('t'), parameter('k')];
    if (!jwt || !publicKey) return { status: 401, reason: 'BadAuthorizationHeader' };
    if (publicKey !== web.publicKey) return WRONG_KEY;
    const { aud, sub = '', exp = 0 } = verified(jwt) ?? {};
    const leftSeconds = exp - now() / 1000;
    const current = leftSeconds > 0 && leftSeconds <= MAX_JWT_SECONDS + CLOCK_SKEW_SECONDS;
    if (current && aud === originOf(request) && /^(mailto:|https:\/\/)\S/.test(sub)) return undefined;
    return { status: 403, reason: 'BadJwtToken' };
  }

  function check(request: Request): Push | ForcedReply {
    if (request.method !== 'POST') return { status: 405, reason: 'MethodNotAllowed' };
    const refusal = authenticate(request);
    if (refusal) return refusal;
    const reason = headerFault(request);
    if (reason) return { status: 400, reason };
    if (request.body.length > MAX_PAYLOAD_BYTES) return { status: 413, reason: 'PayloadTooLarge' };
    try {
      const plain = request.body.length > 0 ? decryptPush(request.path, request.body) : undefined;
      const body = plain ? (parseJson(plain) ?? plain.toString()) : null;
      return browserFault(request, body) ?? { ...skim(request), body };
    } catch {
      // A real service cannot tell: it answers 201 and the browser drops the push.
      return { status: 400, reason: 'DecryptionFailed' };
    }
  }

  return {
    check(request) {
      const result = check(request);
      return 'status' in result ? webError(result, request) : result;
    },
    skim,
    error: webError,
    fates: {
      dead: { status: 410, reason: 'Unregistered' },
      bad: WRONG_KEY,
      throttled: { status: 429, reason: 'TooManyRequests', retryAfterSeconds: 1 },
      unavailable: { status: 503, reason: 'ServiceUnavailable', retryAfterSeconds: 1 },
    },
    success: (request) => ({ status: 201, headers: { location: `${originOf(request)}${request.path}/message` } }),
  };
}
