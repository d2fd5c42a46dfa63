// A short log of which broadcasts have changed, so that a worker's poll costs the same however many it knows.
import type { Broadcast } from '../../domain/broadcasts/broadcast.ts';
import { MINUTE_MS } from '../../domain/common/clock.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import type { Transaction } from '../redis/transaction.ts';

const ENTRIES_KEPT = 1000;

type Named = Pick<Broadcast, 'app' | 'id'>;

export function stageChangeNote(step: Transaction, { app, id }: Named): void {
  step.add('XADD', keys.broadcastChanges, 'MAXLEN', '~', ENTRIES_KEPT, '*', 'app', app, 'id', id);
  step.add('PEXPIRE', keys.broadcastChanges, MINUTE_MS);
}

export interface Changes {
  /** Undefined if any broadcast may have changed, because the entry at the cursor has gone, as in a failover. */
  changed: Named[] | undefined;
  /** The newest entry's id, or nothing while the log is empty. */
  cursor: string | undefined;
}

/** What has changed since an earlier call gave `cursor`. */
export async function readChanges({ redis }: Database, cursor: string | undefined): Promise<Changes> {
  const entries = await redis.xrevrange(keys.broadcastChanges, '+', cursor ?? '-');
  const isWhole = entries.at(-1)?.[0] === cursor;
  const changed = entries.slice(0, -1).map(([, [, app = '', , id = '']]) => ({ app, id }));
  return { changed: isWhole ? changed : undefined, cursor: entries[0]?.[0] };
}
