import { setTimeout as sleep } from 'node:timers/promises';
import { SalvoError } from '../../domain/common/errors.ts';

const MAX_CONFLICTS = 50;

/**
 * Repeats a step that reads and then writes, until it gives anything but `false`, which says that what it read has
 * changed. `subject` names that in the error, as in "the same subscriber".
 */
export async function untilWritten<Result>(subject: string, step: () => Promise<Result | false>): Promise<Result> {
  for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
    const result = await step();
    if (result !== false) return result;
    await sleep(Math.random() * conflicts);
  }
  throw new SalvoError('unavailable', `Other requests keep changing the same ${subject}. Try again.`);
}
