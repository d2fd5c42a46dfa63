import { setTimeout as sleep } from 'node:timers/promises';
import { ReplyError } from 'ioredis';
import { errorText, SalvoError } from '../../domain/common/errors.ts';

/** The codes with which Redis turns down a call that may work later. */
const PASSING_CODES = new Set(
  'LOADING READONLY TRYAGAIN CLUSTERDOWN MASTERDOWN BUSY MISCONF NOREPLICAS MOVED ASK UNBLOCKED'.split(' '),
);

const unanswered = new WeakSet<Error>();

/** The code of an error that Redis itself replied with, such as OOM. Undefined for any other error. */
export function replyCode(error: unknown): string | undefined {
  return error instanceof ReplyError ? errorText(error).split(' ', 1)[0] : undefined;
}

/**
 * ioredis gives most faults of a connection as plain errors. So they are told by where they come from: a command or
 * pipeline that is rejected with anything but a reply was not answered.
 */
export function noteUnanswered(call: { reject(error: Error): void }): void {
  const { reject } = call;
  call.reject = (error) => {
    if (!(error instanceof ReplyError)) unanswered.add(error);
    reject.call(call, error);
  };
}

/** Whether Redis is away or busy, so that the same call may work later. */
export function isOutage(error: unknown): boolean {
  if (error instanceof SalvoError) return error.code === 'unavailable';
  return unanswered.has(error as Error) || PASSING_CODES.has(replyCode(error) ?? '');
}

/** Whether the call's keys are split over two masters, which lasts until their slot has migrated. */
export function isSlotMigrating(error: unknown): boolean {
  // Once ioredis gives up trying, the code is only a part of its own message.
  return errorText(error).includes('TRYAGAIN');
}

export const UNCONFIRMED = new SalvoError('unavailable', "Redis's replicas have not confirmed it yet");

export const OUT_OF_MEMORY = new SalvoError(
  'out-of-memory',
  'Redis is nearly out of memory, so new work is refused while running work ends. Raise its maxmemory or free some.',
);

export function isOutOfMemory(error: unknown): boolean {
  return error === OUT_OF_MEMORY || replyCode(error) === 'OOM';
}

/** The error to show a user for a fault of Redis; undefined for any other fault. */
export function explainRedisFault(error: unknown): SalvoError | undefined {
  if (replyCode(error) === 'OOM') return OUT_OF_MEMORY;
  if (!isOutage(error)) return undefined;
  return new SalvoError(
    'unavailable',
    'Redis is not answering. Try again shortly, with the same Idempotency-Key if the request had one.',
  );
}

/** Repeats a step that is safe to repeat until Redis answers it, or until `signal` gives up. */
export async function throughOutage<Result>(step: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (!isOutage(error) || signal.aborted) throw error;
      await sleep(100);
    }
  }
}
