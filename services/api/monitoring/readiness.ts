import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { keys } from '../../../shared/store/keys.ts';
import { readRing } from '../../../shared/store/nodes/ring.ts';
import { Transaction } from '../../../shared/store/redis/transaction.ts';
import type { Store } from '../../../shared/store/store.ts';

/**
 * Throws unless every master that holds Salvo's keys takes writes and, given a group, one of its workers is alive.
 * A full Redis still counts as ready, since that is when a cancel must get through.
 */
export async function assertReady(store: Store, group: string | undefined): Promise<void> {
  // Redis refuses a writing script on a replica or a failed disk, even one that changes nothing.
  const probes = [keys.format, ...store.shards.map(keys.agenda)].map((key) =>
    new Transaction().add('EXISTS', key).commit(store.redis, 'running-work'),
  );
  const [nodes] = await Promise.all([group ? readRing(store) : [], ...probes]);
  if (group && !nodes.some((node) => node.group === group)) {
    throw new SalvoError('unavailable', 'No worker of this process is on the ring. See its log.');
  }
}
