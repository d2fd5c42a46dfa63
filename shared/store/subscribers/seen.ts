import { dayOf } from '../../domain/common/clock.ts';
import { packRows } from '../../domain/packed/rows.ts';
import { see } from '../../domain/readers/settings.ts';
import type { Database } from '../database.ts';
import { untilWritten } from '../redis/retry.ts';
import { findAt, type Stored } from './find.ts';
import { subscriberId } from './indexes.ts';
import { ShardWriters } from './row-writer.ts';

/** Keeps `lastSeenAt`, with at most one write a day. The rows are read again only if they have changed meanwhile. */
export async function noteSeen(db: Database, app: string, devices: Stored[]): Promise<void> {
  const today = dayOf(db.clock.now());
  const isStale = (device: Stored | undefined): device is Stored =>
    device !== undefined && device.record.lastSeenDay < today;
  // A row that is written twice in one step would count twice in the totals.
  let left = [...new Map(devices.filter(isStale).map((device) => [subscriberId(device.location), device])).values()];
  await untilWritten('subscriber', async () => {
    const writers = new ShardWriters(app);
    for (const { location, rows, record } of left) {
      const seen = { ...record };
      see(seen, today, today);
      writers.at(location).write(location, rows, packRows(location.id, seen));
    }
    const conflicts = await writers.commit(db, 'running-work');
    const again = left.map(({ location }) => location).filter(({ shard }) => conflicts.has(shard));
    left = (await findAt(db, again)).filter(isStale);
    return left.length === 0;
  });
}
