// When a broadcast was not allowed to send. Its record has a field for each time that this began or ended.
import { type Broadcast, controlOf } from '../../domain/broadcasts/broadcast.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import type { Span } from '../masters/record.ts';
import type { Transaction } from '../redis/transaction.ts';

const HALTED = 'halted:';
const RESUMED = 'resumed:';

const isHalted = (broadcast: Broadcast | undefined): boolean =>
  broadcast !== undefined && controlOf(broadcast) !== 'run';

/** Adds the note of a change that halts a broadcast, or lets it go on. */
export function stageHalt(step: Transaction, before: Broadcast | undefined, changed: Broadcast, now: number): void {
  if (isHalted(before) === isHalted(changed)) return;
  step.add('HSET', keys.broadcast(changed.app, changed.id), (isHalted(changed) ? HALTED : RESUMED) + now, '');
}

export async function readHalts(db: Database, { app, id }: Broadcast): Promise<Span[]> {
  const fields = await db.redis.hkeys(keys.broadcast(app, id));
  const timesOf = (prefix: string): number[] =>
    fields.filter((field) => field.startsWith(prefix)).map((field) => Number(field.slice(prefix.length)));
  const resumes = timesOf(RESUMED);
  return timesOf(HALTED).map((from) => ({ from, to: Math.min(...resumes.filter((at) => at >= from)) }));
}
