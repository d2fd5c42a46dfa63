import { countUsers, leadsOf } from '../domain/audiences/narrowing.ts';
import type { Selection } from '../domain/audiences/selection.ts';
import type { Database } from '../store/database.ts';
import { countTopicMembers, type PlatformTotals } from '../store/subscribers/totals.ts';

/** About the most that an audience can match, by its indexes alone. A user counts as one device. */
export async function mostMatchedBy(
  db: Database,
  app: string,
  totals: PlatformTotals,
  { devices, filter }: Selection,
): Promise<number> {
  if (devices) return devices.length;
  const leads = leadsOf(filter);
  if (!leads) return Infinity;
  return countUsers(leads) + (leads.topics.length > 0 ? await countTopicMembers(db, app, totals, leads.topics) : 0);
}
