// Signing in through the company's identity provider. Only a browser follows the two steps, so they answer with
// redirects and are left out of the API's reference.
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { OidcSettings } from '../../../shared/config/sign-in.ts';
import { OIDC_CALLBACK_PATH, type SignInFault, signInOptionsSchema } from '../../../shared/domain/access/access.ts';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { newSecret } from '../../../shared/store/access/secrets.ts';
import type { Context } from '../context.ts';
import type { Api } from '../http/api.ts';
import { audit } from './audit.ts';
import { sessionCookie } from './credentials.ts';
import { beginSignIn, describeFault, finishSignIn } from './identity-provider.ts';
import type { Keyring } from './keyring.ts';

const START_PATH = '/v1/session/oidc';
const ATTEMPT_COOKIE = 'salvo_sign_in';
const ATTEMPT_SECONDS = 1800;
const MAX_GROUPS_LOGGED = 50;

const config = { roles: 'anyone' as const };

const isSecure = ({ redirectUri }: OidcSettings): boolean => redirectUri.startsWith('https:');

/** The panel, at one of its pages. The page goes after the `#`, so it can lead to no other site. */
function toPanel(reply: FastifyReply, page: string, fault?: SignInFault): FastifyReply {
  const { hash } = new URL(`salvo:#${page}`);
  return reply.redirect(`/${fault ? `?signIn=${fault}` : ''}${hash}`);
}

export function singleSignOnRoutes(api: Api, context: Context, keyring: Keyring): void {
  function settings(): OidcSettings {
    const { oidc } = context.config();
    if (!oidc) throw new SalvoError('not-found', 'Single sign-on is off. Set signIn.oidc in the config file.');
    return oidc;
  }

  /** Lax, because the browser comes back from another site. Nothing is stored until someone has signed in. */
  function setAttempt(reply: FastifyReply, oidc: OidcSettings, value: string): void {
    const options = { path: START_PATH, httpOnly: true, secure: isSecure(oidc), maxAge: value ? ATTEMPT_SECONDS : 0 };
    const cookie = api.serializeCookie(ATTEMPT_COOKIE, value, { ...options, sameSite: 'lax' });
    reply.header('set-cookie', cookie).header('cache-control', 'no-store');
  }

  function failed(error: unknown): SignInFault {
    context.log.warn(`Single sign-on failed: ${describeFault(error)}`);
    return Object(error).error === 'access_denied' ? 'denied' : 'failed';
  }

  async function signInPerson(
    request: FastifyRequest,
    reply: FastifyReply,
    secret: string,
  ): Promise<SignInFault | undefined> {
    const oidc = settings();
    const { person, email } = await finishSignIn(oidc, secret, request.url.replace(/^[^?]*\??/, ''));
    const caller = keyring.byPerson(person);
    if (!caller) {
      const groups = person.groups.slice(0, MAX_GROUPS_LOGGED);
      context.log.warn({ person: person.name, groups }, 'A sign-in was refused: no group is in signIn.oidc.groups');
      return 'no-group';
    }
    reply.header('set-cookie', sessionCookie(api, await keyring.startPersonalSession(person), isSecure(oidc)));
    const summary = `${email || person.name} (${caller.role})`;
    await audit(context, caller, { action: 'session.start', apps: caller.apps, target: caller.id, summary });
    return undefined;
  }

  api.get('/v1/session/options', {
    config,
    schema: {
      tags: ['Access'],
      operationId: 'readSignInOptions',
      summary: 'Say how to sign in',
      response: { 200: signInOptionsSchema },
    },
    handler() {
      const { oidc } = context.config();
      // The sign-in must begin on the host where it ends, or its cookie would not come back.
      return { singleSignOnUrl: oidc ? new URL(START_PATH, oidc.redirectUri).href : null };
    },
  });

  api.get(START_PATH, {
    config,
    exposeHeadRoute: false,
    schema: { querystring: z.strictObject({ page: z.string().max(400).default('') }) },
    async handler({ query: { page } }, reply) {
      const oidc = settings();
      const secret = newSecret();
      const next = await beginSignIn(oidc, secret).catch(failed);
      if (typeof next === 'string') return toPanel(reply, page, next);
      setAttempt(reply, oidc, `${secret}.${page}`);
      return reply.redirect(next.href);
    },
  });

  api.get(OIDC_CALLBACK_PATH, {
    config,
    exposeHeadRoute: false,
    schema: { querystring: z.looseObject({}) },
    async handler(request, reply) {
      setAttempt(reply, settings(), '');
      const attempt = api.parseCookie(request.headers.cookie ?? '')[ATTEMPT_COOKIE] ?? '';
      const [, secret, page = ''] = /^([\w-]+)\.(.*)$/s.exec(attempt) ?? [];
      return toPanel(reply, page, secret ? await signInPerson(request, reply, secret).catch(failed) : 'lapsed');
    },
  });
}
