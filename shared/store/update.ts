// How a story, a schedule, a segment, a draft or a live event is changed.
import { StepWithLists } from './audiences/new-lists.ts';
import type { Database } from './database.ts';
import { commitOnce } from './receipts.ts';
import { untilWritten } from './redis/retry.ts';
import type { Access } from './redis/script.ts';

/**
 * `change` reads records, and adds their new versions to `step` through `stageStory`, `stageDraft` and the like. These are
 * stored together, unless one of the records has changed since it was read: then `change` runs again. So it must do
 * nothing that cannot be repeated. If it throws or stages nothing, nothing is stored.
 *
 * Say Ann and Bob both save revision 4 of a draft. Bob's step fails, and his second run reads revision 5 and refuses.
 * If Ann's step runs twice because its reply was lost, it fails too, but its receipt shows that revision 5 is hers.
 */
export async function update<Result>(
  db: Database,
  subject: string,
  access: Exclude<Access, 'read'>,
  change: (step: StepWithLists) => Promise<Result>,
): Promise<Result> {
  const { result } = await untilWritten(subject, async () => {
    const step = new StepWithLists(db);
    const result = await change(step);
    return (!step.hasWrites || (await commitOnce(db, step, access))) && { result };
  });
  return result;
}
