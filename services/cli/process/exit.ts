import { errorText } from '../../../shared/domain/common/errors.ts';
import { plain } from '../terminal/text.ts';

export const EXIT = { failed: 1, badInput: 2, refusedKey: 3, notFound: 4, unavailable: 5, interrupted: 130 } as const;

export const exitCodeHelp = `
Exit codes: 0 success, 1 failure, 2 bad input, 3 key refused, 4 not found,
5 server or Redis unavailable, 130 interrupted.`;

/** By the error code of a SalvoError or of an API problem. */
const EXIT_BY_CODE: Record<string, number> = {
  'invalid-input': EXIT.badInput,
  'too-large': EXIT.badInput,
  'unsupported-media-type': EXIT.badInput,
  'idempotency-mismatch': EXIT.badInput,
  unauthorized: EXIT.refusedKey,
  forbidden: EXIT.refusedKey,
  'not-found': EXIT.notFound,
  unavailable: EXIT.unavailable,
  unconfirmed: EXIT.unavailable,
  'out-of-memory': EXIT.unavailable,
  'rate-limited': EXIT.unavailable,
  network: EXIT.unavailable,
  timeout: EXIT.unavailable,
  'bad-response': EXIT.unavailable,
};

/** Ends the process with the error's message. Only a bug in Salvo, which no message explains, shows its stack. */
export function fail(error: unknown): never {
  const { code, stack } = Object(error);
  const isBug = !code && (error instanceof TypeError || error instanceof ReferenceError || error instanceof RangeError);
  console.error(isBug ? stack : `salvo: ${plain(errorText(error))}`);
  process.exit(EXIT_BY_CODE[code] ?? EXIT.failed);
}
