import type { Place } from '../../../shared/domain/audiences/selection.ts';
import { type Retirement, retireRows } from '../../../shared/store/subscribers/retire.ts';
import type { WorkerNode } from '../node/node.ts';

export type { Retirement };

/** Retires tokens, except those that have changed or registered again since. It is safe to repeat. */
export function retire(node: WorkerNode, place: Place, retirements: Retirement[]): Promise<void> {
  const announces = node.webhooks.wants(place.app, 'tokens.retired');
  return node.persist(() => retireRows(node.store, place, retirements, announces));
}
