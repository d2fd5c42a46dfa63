// A back end vouches for a device's user with a JWT, so that the public key can sign that user in.
import { errors, jwtVerify } from 'jose';
import type { App } from '../../../shared/config/config.ts';
import { SECOND_MS } from '../../../shared/domain/common/clock.ts';
import { userIdSchema } from '../../../shared/domain/common/fields.ts';
import { userKey } from '../../../shared/domain/readers/record.ts';
import type { Store } from '../../../shared/store/store.ts';
import { readUsers } from '../../../shared/store/subscribers/attributes.ts';
import { batched } from '../batched.ts';

const readUser = batched(readUsers);

export type Identity = { userId: string; fault?: undefined } | { userId?: undefined; fault: string };

function faultOf(error: unknown): string {
  if (error instanceof errors.JWTExpired) return 'expired';
  if (error instanceof errors.JWTClaimValidationFailed) return `its ${error.claim} is missing or wrong`;
  if (error instanceof errors.JWSSignatureVerificationFailed) return 'signed with another secret';
  return 'not a JWT signed with HS256';
}

export async function verifyIdentity(store: Store, app: App, jwt: string): Promise<Identity> {
  if (!app.identitySecret) return { fault: 'the app has no identitySecretFile' };
  const rules = {
    algorithms: ['HS256'],
    requiredClaims: ['sub', 'iat', 'exp'],
    currentDate: new Date(store.clock.now()),
  };
  const claims = await jwtVerify(jwt, app.identitySecret, rules).then(({ payload }) => payload, faultOf);
  if (typeof claims === 'string') return { fault: claims };
  const userId = userIdSchema.safeParse(claims.sub).data;
  if (!userId) return { fault: 'its sub is no user id; give it as text' };
  const { erasedAt } = await readUser(store, app.name, userKey(userId));
  return (claims.iat as number) * SECOND_MS <= erasedAt ? { fault: "older than the user's erasure" } : { userId };
}
