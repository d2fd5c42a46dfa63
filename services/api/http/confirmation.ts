// Answers a change only once Redis's replicas have it, so that no failover undoes what a caller was told.
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import type { ConfirmChange, Database } from '../../../shared/store/database.ts';
import type { HashTag } from '../../../shared/store/keys.ts';

/**
 * What a route answers when the replicas do not confirm in time:
 * - `or-repeat`: 503, which asks for a repeat. That repeat must succeed, and audit nothing twice.
 * - `or-flag`: its usual answer with a header, since a repeat could double or refuse it.
 * - `in-report`: the handler calls `request.confirmChange` itself, and says so in its answer.
 * - `never`: it changes nothing, or nothing that is worth the wait.
 */
export type Confirm = 'or-repeat' | 'or-flag' | 'in-report' | 'never';

declare module 'fastify' {
  interface FastifyContextConfig {
    confirm?: Confirm;
    /** The hash tags that hold the change. Default: all. */
    touches?: HashTag[];
  }

  interface FastifyRequest {
    /** These two start as the route's config. A handler that knows better may set them. */
    confirm: Confirm | undefined;
    touched: HashTag[] | undefined;
    confirmChange: ConfirmChange;
  }
}

export const CONFIRMED_HEADER = 'salvo-confirmed';
export const CONTROL: HashTag[] = ['control'];

const READING_METHODS = ['GET', 'HEAD', 'OPTIONS'];

const UNCONFIRMED = new SalvoError(
  'unconfirmed',
  "The change is made, but it is not yet safe: Redis's replicas have not confirmed it, so a failover could undo it. " +
    'Repeat the request until it succeeds, which can take a minute.',
);

export function confirmChanges(server: FastifyInstance, db: Database): void {
  function begin(request: FastifyRequest, _reply: FastifyReply, done: () => void): void {
    const { confirm, touches } = request.routeOptions.config;
    request.confirm = confirm;
    request.touched = touches;
    request.confirmChange = db.beginChange();
    done();
  }

  async function finish(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    if (reply.statusCode >= 300 || !request.confirm) return;
    // A handler that has named no tag may still be repeating an earlier change.
    if (await request.confirmChange(request.touched?.length ? request.touched : undefined)) return;
    if (request.confirm === 'or-flag') return void reply.header(CONFIRMED_HEADER, 'false');
    // A sign-out keeps its cookie, with which it is repeated.
    reply.removeHeader('set-cookie');
    throw UNCONFIRMED;
  }

  server.decorateRequest('confirm').decorateRequest('touched').decorateRequest('confirmChange');
  server.addHook('onRoute', (route) => {
    const confirm = route.config?.confirm;
    const isChange = [route.method].flat().some((method) => !READING_METHODS.includes(method));
    if (!isChange || confirm === 'never') return;
    if (!confirm) throw new Error(`${route.url} needs config.confirm: what if Redis's replicas do not confirm it?`);
    route.preHandler = [begin, ...[route.preHandler ?? []].flat()];
    if (confirm !== 'in-report') route.onSend = [finish, ...[route.onSend ?? []].flat()];
  });
}
