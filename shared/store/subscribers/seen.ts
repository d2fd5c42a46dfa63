import { dayOf } from '../../domain/common/clock.ts';
import type { SubscriberRecord } from '../../domain/readers/record.ts';
import { see } from '../../domain/readers/settings.ts';
import type { Database } from '../database.ts';
import { editRows } from './edit-rows.ts';
import type { Stored } from './find.ts';
import { subscriberId } from './indexes.ts';

/** Keeps `lastSeenAt`, with at most one write a day. */
export async function noteSeen(db: Database, app: string, devices: Stored[]): Promise<void> {
  const today = dayOf(db.clock.now());
  const stale = devices.filter(({ record }) => record.lastSeenDay < today);
  const known = [...new Map(stale.map((device) => [subscriberId(device.location), device])).values()];
  const locations = known.map(({ location }) => location);
  function seen({ ...record }: SubscriberRecord): SubscriberRecord {
    see(record, today, today);
    return record;
  }
  await editRows(db, app, locations, seen, { known });
}
