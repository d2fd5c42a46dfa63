import { hasId } from '../../domain/packed/id-sets.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { Transaction } from '../redis/transaction.ts';
import type { Location } from '../subscribers/indexes.ts';
import { readLines, writeLine } from './lines.ts';
import { capPageOf } from './usage.ts';

/** Counts what one row has been sent against the caps of another, which takes its place. Safe to repeat. */
export async function carryUsage(db: Database, from: Location, to: Location): Promise<void> {
  const [source, target] = [keys.capLog(from, capPageOf(from.id)), keys.capLog(to, capPageOf(to.id))];
  const [log, keepMs] = (await new Transaction().add('GET', source).add('PTTL', source).replies(db.redis)) as [
    string | null,
    number,
  ];
  const theirs = readLines(log ?? '').filter(({ set }) => hasId(set, from.id));
  if (theirs.length === 0) return;
  await new Transaction()
    .add('APPEND', target, theirs.map(({ at, tag }) => writeLine(at, tag, [to.id])).join(''))
    .add('PEXPIRE', target, keepMs, 'NX')
    .add('PEXPIRE', target, keepMs, 'GT')
    .commit(db.redis, 'running-work');
}
