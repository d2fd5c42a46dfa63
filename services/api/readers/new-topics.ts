// Each topic takes keys of its own, so the public key may bring in only so many.
import type { App } from '../../../shared/config/config.ts';
import { memo } from '../../../shared/domain/common/memo.ts';
import { onlyAdding, sampleOf, type Unread } from '../../../shared/domain/readers/salvage.ts';
import type { Registration } from '../../../shared/domain/readers/subscriber.ts';
import type { Store } from '../../../shared/store/store.ts';
import { findNewTopics } from '../../../shared/store/subscribers/totals.ts';
import { batched } from '../batched.ts';

const findNew = batched(async (store, app, lists: string[][]) => {
  const found = await findNewTopics(store, app, [...new Set(lists.flat())]);
  return lists.map(() => found);
});

/** For each app, the new topics that are being written, and that Redis does not count yet. */
const arrivingIn = memo((_app: string) => new Set<string>());

/** Runs `write` with the registration, less the new topics for which the app has no room. */
export async function withinTopicLimit<Result>(
  store: Store,
  app: App,
  fields: Registration,
  unread: Unread[],
  write: (fields: Registration) => Promise<Result>,
): Promise<Result> {
  const named = [...(fields.topics ?? []), ...(fields.addTopics ?? [])];
  if (named.length === 0) return write(fields);
  const { unknown, held } = await findNew(store, app.name, named);
  const arriving = arrivingIn(app.name);
  const fresh = [...new Set(named)].filter((topic) => unknown.has(topic) && !arriving.has(topic));
  const refused = new Set(fresh.splice(Math.max(0, app.maxTopics - held - arriving.size)));
  for (const topic of fresh) arriving.add(topic);
  const [first] = refused;
  if (first) unread.push({ field: 'topics', sample: `${sampleOf(first)} is past maxTopics` });
  try {
    return await write(
      first
        ? onlyAdding(
            fields,
            named.filter((topic) => !refused.has(topic)),
          )
        : fields,
    );
  } finally {
    for (const topic of fresh) arriving.delete(topic);
  }
}
