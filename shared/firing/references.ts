import type { App } from '../config/config.ts';
import { OUTCOME_FIELDS } from '../domain/audiences/audience.ts';
import { filtersOf, type Sendable } from '../domain/broadcasts/decision.ts';
import { hasOutcomes } from '../domain/broadcasts/follow-ups.ts';
import { DAY_MS } from '../domain/common/clock.ts';
import { invalidField } from '../domain/common/errors.ts';
import { requireUserList, userListsOf } from '../store/audiences/user-lists.ts';
import { readBroadcast } from '../store/broadcasts/broadcasts.ts';
import type { Firing } from './context.ts';

/** Refuses a filter that names a list or a broadcast which is gone, or will be by the start. */
export async function assertReferences({ store, config }: Firing, app: App, source: Sendable): Promise<void> {
  const { traceDays } = config();
  for (const list of userListsOf(source)) await requireUserList(store, app.name, list);
  for (const filter of filtersOf(source)) {
    for (const field of OUTCOME_FIELDS) {
      const id = filter[field];
      if (!id) continue;
      const named = await readBroadcast(store, app.name, id);
      if (!named) throw invalidField(field, `app ${app.name} has no broadcast ${id}`);
      if (!hasOutcomes(named, source.delivery.startsAt - traceDays * DAY_MS)) {
        throw invalidField(
          field,
          `who got a broadcast is kept for ${traceDays} days, and ${id} is older than that at the start`,
        );
      }
    }
  }
}
