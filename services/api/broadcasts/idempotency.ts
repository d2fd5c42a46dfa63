// Tells a repeat of a request from a reuse of its idempotency key.
import { stringify } from 'safe-stable-stringify';
import { digest } from '../../../shared/domain/common/digest.ts';
import { SalvoError } from '../../../shared/domain/common/errors.ts';

export const KEY_REUSED = new SalvoError(
  'idempotency-mismatch',
  'Idempotency-Key: this key was used with another body. Send the same body again, or use a new key.',
);

export function fingerprintOf(request: object): string {
  return digest(stringify(request) ?? '');
}
