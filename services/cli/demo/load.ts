import type { Registration } from '../../../shared/domain/readers/subscriber.ts';
import type { Store } from '../../../shared/store/store.ts';
import { type Change, changeSubscribers } from '../../../shared/store/subscribers/change.ts';

const BATCH_SIZE = 1000;

/** Stores registrations in batches, straight into Redis. */
export async function loadAudience(
  store: Store,
  app: string,
  audience: Iterable<Registration>,
  onStored: (count: number) => void,
): Promise<void> {
  let stored = 0;
  async function write(batch: Change[]): Promise<void> {
    for (const result of await changeSubscribers(store, app, batch))
      if (result.outcome === 'refused') throw result.error;
    stored += batch.length;
    onStored(stored);
  }
  let batch: Change[] = [];
  for (const fields of audience) {
    batch.push({ kind: 'register', platform: fields.platform, token: fields.token, fields, byDevice: false });
    if (batch.length < BATCH_SIZE) continue;
    await write(batch);
    batch = [];
  }
  await write(batch);
}
