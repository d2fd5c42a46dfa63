// Removes the rows of tokens that have been retired for long.
import { dayOf } from '../../domain/common/clock.ts';
import {
  DEAD,
  isActive,
  isOptedOut,
  isRejected,
  type SubscriberRecord,
  tokenState,
} from '../../domain/readers/record.ts';
import type { Database } from '../database.ts';
import { type Change, changeSubscribers } from './change.ts';
import type { Stored } from './find.ts';

/** A rejection may be the set-up's fault, and a wrong set-up can go unnoticed for months. */
const MIN_REJECTED_DAYS = 180;

export interface PurgeRule {
  retiredDays: number;
  /** As `isActive` takes it. */
  rejected: string | undefined;
}

function isDue(
  { state: both, retiredDay }: SubscriberRecord,
  today: number,
  { retiredDays, rejected }: PurgeRule,
): boolean {
  const state = tokenState(both);
  if (isActive(state, rejected)) return false;
  if (!isRejected(state)) return today - retiredDay > retiredDays;
  return rejected !== undefined && today - retiredDay > Math.max(retiredDays, MIN_REJECTED_DAYS);
}

/** Purges those that are due, and counts them. A token that is not known to be dead may be imported again. */
export async function purgeAmong(
  db: Database,
  app: string,
  rows: Pick<Stored, 'location' | 'record'>[],
  rule: PurgeRule,
): Promise<number> {
  const today = dayOf(db.clock.now());
  const changes = rows
    .filter(({ record }) => isDue(record, today, rule))
    .map(
      ({ location, record: { state, retiredDay } }): Change => ({
        kind: 'delete',
        location,
        only: (record) => record.state === state && record.retiredDay === retiredDay,
        forgets: state !== DEAD && !isOptedOut(state),
      }),
    );
  if (changes.length === 0) return 0;
  return (await changeSubscribers(db, app, changes)).filter(({ outcome }) => outcome === 'deleted').length;
}
