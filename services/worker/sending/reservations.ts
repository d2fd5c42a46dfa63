// What a batch reserves in Redis before it sends, so that other batches on other nodes can take it into account.
import { CAPPED } from '../../../shared/domain/broadcasts/caps.ts';
import { endingField } from '../../../shared/domain/packed/ledger.ts';
import { Allowances, findCorrected } from '../../../shared/store/deliveries/allowances.ts';
import { placeOf } from '../../../shared/store/tubes/jobs.ts';
import { type Conflict, DeviceReservation, type OrderedPush } from '../../../shared/store/tubes/ordering.ts';
import { readLeasedIds } from '../../../shared/store/tubes/queued.ts';
import type { Claim } from '../../../shared/store/tubes/tubes.ts';
import type { WorkerNode } from '../node/node.ts';
import type { Source } from '../sources/source.ts';
import type { Push } from './push.ts';

/** A push that may not leave either ends under a ledger field, or is tried again shortly. */
export type Denial = { field: string } | { standBackMs: number };

export interface Reservation {
  denials: Map<Push, Denial>;
  /** Notes the pushes that may have arrived since the last call, and frees all that no open push needs. */
  update(left: Push[]): Promise<void>;
}

/** Gives nothing, and costs nothing, where the pushes need no such reservation. */
type Reserve = (node: WorkerNode, source: Source, claim: Claim, pushes: Push[]) => Promise<Reservation | undefined>;

/** The later of two pushes returns first, so they never tie. */
const CONFLICTS: Record<Conflict, Denial> = {
  superseded: { field: endingField('skipped', 'Superseded') },
  earlier: { standBackMs: 50 },
  later: { standBackMs: 250 },
};
/** About the time in which the batch that holds an allowance hears whether it has used it. */
const CONTESTED_MS = 100;

type Ordered = OrderedPush & { push: Push };

function ordered(pushes: Push[]): Ordered[] {
  return pushes
    .filter(({ group }) => group.envelope.isOrdered)
    .map((push) => ({
      push,
      id: push.id,
      collapseId: push.group.envelope.collapseId,
      dueAt: push.group.envelope.stateAt ?? push.group.sending.dueAt,
    }));
}

/** A state that was accepted is noted as a little later than itself, so that it supersedes its own repeats. */
function asReached(reserved: Ordered): Ordered {
  const { group, setback } = reserved.push;
  return group.envelope.stateAt && !setback ? { ...reserved, dueAt: reserved.dueAt + 0.5 } : reserved;
}

/** Keeps the pushes that share a collapse id in order on each device. */
const reserveDevices: Reserve = async (node, source, { lane, lease }, pushes) => {
  const wanted = ordered(pushes);
  if (wanted.length === 0) return undefined;
  const devices = new DeviceReservation(node.store, placeOf(lane), lease, wanted);
  const conflicts = await node.persist(() => devices.reserve());
  return {
    denials: new Map([...conflicts].map(([{ push }, conflict]) => [push, CONFLICTS[conflict]])),
    update(left) {
      const open = wanted.filter(({ push }) => push.isOpen);
      return node.persist(() => devices.update(ordered(left).map(asReached), open, source.keepMs));
    },
  };
};

/** An original reserves no devices, as it cannot know that it will be corrected. Its leases stand in for that. */
const awaitReplaced: Reserve = async (node, source, { lane }, pushes) => {
  const lanes = (pushes.length > 0 && (await source.replacedLanes?.(lane))) || [];
  if (lanes.length === 0) return undefined;
  const leased = await node.persist(() => Promise.all(lanes.map((replaced) => readLeasedIds(node.store, replaced))));
  const inFlight = new Set(leased.flat());
  const waiting = pushes.filter(({ id }) => inFlight.has(id));
  return { denials: new Map(waiting.map((push) => [push, CONFLICTS.earlier])), update: async () => {} };
};

/** Keeps each device within the app's frequency caps. */
const reserveAllowances: Reserve = async (node, source, { lane, lease }, pushes) => {
  const terms = pushes.length > 0 && (await source.capTerms?.(lane));
  if (!terms) return undefined;
  const everyId = pushes.map(({ id }) => id);
  const corrected = await node.persist(() => findCorrected(node.store, terms, everyId));
  const countedIds = (some: Push[]): number[] => some.map(({ id }) => id).filter((id) => !corrected.has(id));

  const allowances = new Allowances(node.store, terms, lease);
  const shortages = terms.applies ? await node.persist(() => allowances.ask(countedIds(pushes))) : undefined;
  const contested = { standBackMs: Math.round(CONTESTED_MS * (1 + Math.random())) };
  const denials = new Map<Push, Denial>();
  for (const push of shortages?.size ? pushes : []) {
    const shortage = shortages?.get(push.id);
    if (shortage) denials.set(push, shortage === 'capped' ? { field: CAPPED } : contested);
  }
  const granted = pushes.filter((push) => !denials.has(push));
  function update(left: Push[]): Promise<void> {
    const open = countedIds(granted.filter(({ isOpen }) => isOpen));
    return node.persist(() => allowances.update(countedIds(left), open));
  }
  await update([]);
  return { denials, update };
};

/** In this order: a correction must wait for its original's answer before it asks who has the original. */
export const RESERVATIONS = [awaitReplaced, reserveDevices, reserveAllowances];
