// Checks a key that a request presents, as a bearer or to sign in, and slows down guessing.
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { LiveConfig } from '../../../shared/config/config.ts';
import type { Caller } from '../../../shared/domain/access/access.ts';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { MADE_KEY } from '../../../shared/store/access/api-keys.ts';
import type { Keyring } from './keyring.ts';
import { Limit, networkOf } from './limits.ts';

/** Only a SALVO_ADMIN_KEY that a person chose can be shorter than this, and so within reach of guessing. */
const SAFE_KEY_LENGTH = 20;

/** `field` is where the key was sent: the header, or the body of a sign-in. */
export type KeyCheck = (
  key: string,
  field: 'Authorization' | 'key',
  request: FastifyRequest,
  reply: FastifyReply,
) => Promise<Caller>;

export function keyCheckOf(config: LiveConfig, keyring: Keyring): KeyCheck {
  const guesses = new Limit(config, 'wrongKeysPerClient');
  return async (key, field, request, reply) => {
    // A longer key is always looked up, so that a neighbour's mistakes never lock out its owner.
    if (key.length < SAFE_KEY_LENGTH) guesses.check(networkOf(request.ip), reply);
    const caller = await keyring.byKey(key);
    if (caller) return caller;
    // Apps that still carry a revoked key are told just that, however many of them share an address.
    if (field === 'key' || !MADE_KEY.test(key)) guesses.spend(networkOf(request.ip), reply);
    throw new SalvoError('unauthorized', `${field}: this key is unknown or has been revoked, or it has expired.`);
  };
}
