// Limits on the public key. A proxy or a carrier puts any number of phones behind one address, so a stored device is
// limited by its token alone, and an address only in what it adds.
import { isIP } from 'node:net';
import rateLimit from '@fastify/rate-limit';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Platform } from '../../../shared/domain/common/fields.ts';
import { canonicalToken } from '../../../shared/domain/readers/subscriber.ts';
import { hashOf } from '../../../shared/store/access/secrets.ts';
import { findByTokens } from '../../../shared/store/subscribers/find.ts';
import { batched } from '../batched.ts';
import type { Context } from '../context.ts';
import { limitOf } from './limits.ts';

/** What every request of a device names, in its body or its query. */
interface Device {
  platform: Platform;
  token: string;
}

const find = batched(findByTokens);

function deviceOf({ body, query }: FastifyRequest): Device {
  return { ...(query as Device), ...(body as Device) };
}

/** An APNs token is the same in any letter case. It is hashed because a token may have 4,096 characters. */
function counterOf(request: FastifyRequest): string {
  return hashOf(`${request.app.name} ${deviceOf(request).token.toLowerCase()}`);
}

/** Salvo listens on this host alone by default, so that is where the proxy is that nobody has named. */
const isFromThisHost = ({ ip }: FastifyRequest): boolean => /^(::1$|(::ffff:)?127\.)/.test(ip);

/** The client as far as it is known. A proxy on this host adds it last to X-Forwarded-For, if it adds it at all. */
function clientOf(request: FastifyRequest): string | undefined {
  if (!isFromThisHost(request)) return request.ip;
  const last = String(request.headers['x-forwarded-for']).split(',').at(-1)?.trim() ?? '';
  return isIP(last) ? last : undefined;
}

export function limitDevices(server: FastifyInstance, { store, config, log }: Context): void {
  const requests = limitOf(server, config, 'requestsPerToken', counterOf);
  const newTokens = limitOf(server, config, 'newTokensPerClient', (request) =>
    rateLimit.normalizeIP(clientOf(request) as string),
  );
  const newThroughProxy = limitOf(server, config, 'newTokensPerLocalProxy');
  let hasAdvised = false;

  function adviseOnProxy(request: FastifyRequest): void {
    const { headers, ip, socket } = request;
    if (hasAdvised || !headers['x-forwarded-for'] || ip !== socket.remoteAddress || isFromThisHost(request)) return;
    hasAdvised = true;
    log.warn({ address: ip }, 'New devices behind this proxy share one limit. Name it in SALVO_TRUST_PROXY.');
  }

  async function countNewToken(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    // First, so that a client that is past its own limit uses up nothing of the others'.
    if (clientOf(request)) await newTokens.spend(request, reply);
    // A proxy may pass on a header that its client made up, so all that comes through it has a limit too.
    if (isFromThisHost(request)) await newThroughProxy.spend(request, reply);
  }

  async function enforce(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    // A read names no device, and changes nothing.
    if (request.caller.role !== 'device' || request.method === 'GET' || request.method === 'HEAD') return;
    await requests.spend(request, reply);
    // Only a registration stores a token.
    if (request.method !== 'PUT') return;
    const { platform, token } = deviceOf(request);
    if (await find(store, request.app.name, { platform, token: canonicalToken(platform, token) })) return;
    await countNewToken(request, reply).catch((refusal) => {
      adviseOnProxy(request);
      throw refusal;
    });
  }

  server.addHook('onRoute', (route) => {
    if (route.config?.roles?.includes('device')) route.preHandler = [enforce, ...[route.preHandler ?? []].flat()];
  });
}
