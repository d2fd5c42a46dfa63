// Keeps the pushes that share a collapse id in order on each device, across nodes. A batch reserves its devices before
// it sends, and notes afterwards whom it reached. Both are kept as runs of ids, by chunk.

import type { Place } from '../../domain/audiences/selection.ts';
import { digest } from '../../domain/common/digest.ts';
import { chunkOf } from '../../domain/packed/id-sets.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { Transaction } from '../redis/transaction.ts';
import { packItems, unpackItems } from './jobs.ts';
import { LEASE_MS } from './tubes.ts';

export interface OrderedPush {
  id: number;
  collapseId: string;
  dueAt: number;
}

/** Why a push may not leave: a later one has, a later one may be leaving now, or an earlier one may. */
export type Conflict = 'superseded' | 'later' | 'earlier';

/** The pushes of one collapse id and due time within one chunk. */
interface Lot<Push> {
  reserved: string;
  reached: string;
  dueAt: number;
  pushes: Push[];
}

function lotsOf<Push extends OrderedPush>(place: Place, pushes: Push[]): Lot<Push>[] {
  const lots = new Map<string, Lot<Push>>();
  for (const push of pushes) {
    const { collapseId, dueAt } = push;
    const chunk = chunkOf(push.id);
    const name = `${chunk} ${dueAt} ${collapseId}`;
    let lot = lots.get(name);
    if (!lot) {
      const at = [place, digest(collapseId), chunk] as const;
      lot = { reserved: keys.collapseReserved(...at), reached: keys.collapseReached(...at), dueAt, pushes: [] };
      lots.set(name, lot);
    }
    lot.pushes.push(push);
  }
  return [...lots.values()];
}

const idsOf = ({ pushes }: Lot<OrderedPush>): string =>
  packItems(pushes.map(({ id }) => id).sort((one, other) => one - other));

/** One batch's hold on its devices. Every call is safe to repeat. */
export class DeviceReservation<Push extends OrderedPush> {
  private readonly db: Database;
  private readonly place: Place;
  private readonly holder: string;
  private readonly lots: Lot<Push>[];

  constructor(db: Database, place: Place, holder: string, pushes: Push[]) {
    this.db = db;
    this.place = place;
    this.holder = holder;
    this.lots = lotsOf(place, pushes);
  }

  private hold(step: Transaction, lots: Lot<Push>[]): Transaction {
    const until = this.db.clock.now() + LEASE_MS;
    for (const lot of lots) step.add('HSET', lot.reserved, `${this.holder} ${lot.dueAt}`, `${until} ${idsOf(lot)}`);
    for (const lot of lots) step.add('PEXPIRE', lot.reserved, LEASE_MS);
    return step;
  }

  /** Reserves and looks in one step, so of two batches that want a device, the second sees the first. */
  async reserve(): Promise<Map<Push, Conflict>> {
    const step = this.hold(new Transaction(), this.lots);
    for (const { reserved, reached, dueAt } of this.lots) {
      step.add('HGETALL', reserved).add('ZRANGEBYSCORE', reached, `(${dueAt}`, '+inf');
    }
    const replies = (await step.replies<string[]>(this.db.redis, 'running-work')).slice(-2 * this.lots.length);
    const conflicts = new Map<Push, Conflict>();
    this.lots.forEach((lot, position) => {
      const found = this.conflictsIn(lot, replies[2 * position] ?? [], replies[2 * position + 1] ?? []);
      for (const push of found.size > 0 ? lot.pushes : []) {
        const conflict = found.get(push.id);
        if (conflict) conflicts.set(push, conflict);
      }
    });
    return conflicts;
  }

  private conflictsIn({ dueAt }: Lot<Push>, reserved: string[], reached: string[]): Map<number, Conflict> {
    const found = new Map<number, Conflict>();
    for (let at = 0; at < reserved.length; at += 2) {
      const [holder, otherDueAt, until, ids = ''] = `${reserved[at]} ${reserved[at + 1]}`.split(' ');
      const isLater = Number(otherDueAt) > dueAt;
      // Within one batch the later push simply goes first.
      const isRival = holder === this.holder ? isLater : Number(otherDueAt) !== dueAt;
      if (!isRival || Number(until) < this.db.clock.now()) continue;
      for (const id of unpackItems<number>(ids)) found.set(id, isLater ? 'later' : 'earlier');
    }
    for (const ids of reached) for (const id of unpackItems<number>(ids)) found.set(id, 'superseded');
    return found;
  }

  /** Notes the pushes that have `left` for `keepMs`, and frees every device but those of the `open` ones. */
  async update(left: Push[], open: Push[], keepMs: number): Promise<void> {
    const step = new Transaction();
    for (const lot of lotsOf(this.place, left)) {
      step
        .add('ZADD', lot.reached, 'GT', lot.dueAt, idsOf(lot))
        .add('ZREMRANGEBYSCORE', lot.reached, '-inf', lot.dueAt - keepMs)
        .add('PEXPIRE', lot.reached, keepMs);
    }
    for (const { reserved, dueAt } of this.lots) step.add('HDEL', reserved, `${this.holder} ${dueAt}`);
    await this.hold(step, lotsOf(this.place, open)).commit(this.db.redis, 'running-work');
  }
}
