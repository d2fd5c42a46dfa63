// A save may name the revision that it was made on, so that it overwrites no change unseen.
import { SalvoError } from '../../shared/domain/common/errors.ts';

/** Revision 0 stands for a name that is not in use. */
export function assertRevision(
  kind: 'schedule' | 'segment',
  name: string,
  before: { revision: number; updatedBy: string } | undefined,
  seen: number | undefined,
): void {
  if (seen === undefined || seen === (before?.revision ?? 0)) return;
  if (!before) throw new SalvoError('conflict', `This ${kind} has been deleted since you read it.`);
  if (seen === 0)
    throw new SalvoError('conflict', `A ${kind} is named ${JSON.stringify(name)} already. Choose another name.`);
  throw new SalvoError(
    'conflict',
    `${before.updatedBy} has changed this ${kind} since you read it. Read it again, and redo your change.`,
  );
}
