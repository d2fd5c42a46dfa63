import { errorText } from '../../../shared/domain/common/errors.ts';
import { isOutage } from '../../../shared/store/redis/faults.ts';
import { drainOutbox, type OutboxEntry } from '../../../shared/store/subscribers/outbox.ts';
import type { WorkerNode } from '../node/node.ts';

/** Drains a shard's outbox, and logs each kind of fault once, however many entries it hit. */
export async function keepOutbox(
  node: WorkerNode,
  shard: number,
  follow: (entry: OutboxEntry) => Promise<void>,
): Promise<void> {
  const logged = new Set<string>();
  await drainOutbox(node.store, shard, follow, (error, { isLast, ...about }) => {
    const text = `an outbox entry failed${isLast ? ' for the last time' : ''}: ${errorText(error)}`;
    if ((isOutage(error) && !isLast) || logged.has(text)) return;
    logged.add(text);
    node.log.error({ ...about, shard, err: error }, text);
  });
}
