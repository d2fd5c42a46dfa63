// Each day lists the broadcasts that began on it.
import { type Broadcast, isUnlisted } from '../../domain/broadcasts/broadcast.ts';
import { hasStarted } from '../../domain/broadcasts/lifecycle.ts';
import { type DayEntry, dayOfBroadcast, entryOf } from '../../domain/stats/day.ts';
import { keys } from '../keys.ts';
import type { Transaction } from '../redis/transaction.ts';
import { KEPT_MS } from './activity.ts';

const PREFIX = 'broadcast:';

/** Goes into the step that writes the record, so that no crash can leave a broadcast out. */
export function enterInDay(step: Transaction, broadcast: Broadcast): void {
  if (isUnlisted(broadcast) || !hasStarted(broadcast)) return;
  const key = keys.day(broadcast.app, dayOfBroadcast(broadcast));
  step.add('HSET', key, PREFIX + broadcast.id, JSON.stringify(entryOf(broadcast))).add('PEXPIRE', key, KEPT_MS, 'NX');
}

export function entriesIn(fields: Record<string, string>): DayEntry[] {
  return Object.entries(fields).flatMap(([field, text]) => (field.startsWith(PREFIX) ? JSON.parse(text) : []));
}

/** The field of a shard's activity that counts a broadcast's opens on one platform. */
export function opensField(id: string, platform: string): string {
  return `opens:${id}:${platform}`;
}
