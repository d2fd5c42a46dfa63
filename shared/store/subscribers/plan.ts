// Works out what a list of changes will write, from what their tokens point to. It does no I/O.

import { SalvoError } from '../../domain/common/errors.ts';
import type { Rows } from '../../domain/packed/rows.ts';
import { applyChange, type Change } from '../../domain/readers/changes.ts';
import { blankRecord, type SubscriberRecord } from '../../domain/readers/record.ts';
import { canonicalToken } from '../../domain/readers/subscriber.ts';
import type { Indexed, Stored, TokenRef } from './find.ts';
import { type Location, OPTED_OUT } from './indexes.ts';

export type SlottedChange = Change & TokenRef;

export type ChangeResult =
  | {
      outcome: 'created' | 'updated' | 'unchanged';
      location: Location;
      record: SubscriberRecord;
      /** What an import would have changed, had no registration set it: `locale`, `tags.plan`, `topics.sport`. */
      leftAlone?: string[];
    }
  /** `unregistered` is an imported token that its device has since withdrawn, and `erased` one of an erased user. */
  | { outcome: 'deleted' | 'absent' | 'unregistered' | 'erased' }
  | { outcome: 'refused'; error: SalvoError };

export interface Step {
  change: Change;
  position: number;
  entry: Indexed;
  /** The row that it writes, and for a change of token the entry of the old one. */
  stored?: Stored;
  previous?: Indexed;
  /** The new token's own row, if both tokens have one. The older row stays, because running broadcasts know it. */
  newer?: Stored;
  after?: SubscriberRecord;
  /** Where `after` goes, and as what. */
  location?: Location;
  rows?: Rows;
  leftAlone: string[];
  /** The positions of later imports of the same token, which `after` includes. */
  repeats?: number[];
}

/** A change to try now, and the imports of the same token that follow it. */
export interface Turn {
  change: SlottedChange;
  position: number;
  repeats: number[] | undefined;
  /** It is left for a later round. */
  waits: boolean;
}

export function previousTokenOf(change: Change): string | undefined {
  if (change.kind !== 'register' || !change.fields.previousToken) return undefined;
  const previous = canonicalToken(change.platform, change.fields.previousToken);
  return previous === change.token ? undefined : previous;
}

/** One turn for each token that has changes left. Its later changes wait for a later round. */
export function nextRound(changes: Change[], results: ChangeResult[]): Turn[] {
  const round: Turn[] = [];
  const taken = new Map<string, Turn>();
  changes.forEach((change, position) => {
    if (results[position]) return;
    const previous = previousTokenOf(change);
    const earlier = taken.get(change.token) ?? (previous ? taken.get(previous) : undefined);
    const joins = change.kind === 'import' && earlier?.change.kind === 'import' && !earlier.waits;
    if (joins && earlier.change.platform === change.platform) {
      earlier.repeats ??= [];
      earlier.repeats.push(position);
      return;
    }
    const turn = { change, position, repeats: undefined, waits: Boolean(earlier) };
    if (!earlier) round.push(turn);
    taken.set(change.token, turn);
    if (previous) taken.set(previous, turn);
  });
  return round;
}

function rowsOf(change: Change, entry: Indexed, old: Indexed | undefined): Pick<Step, 'stored' | 'newer' | 'previous'> {
  const own = entry.stored?.record.token === change.token ? entry.stored : undefined;
  // An interrupted change of token may have given the old token's row the new token already.
  if (old?.stored && [previousTokenOf(change), change.token].includes(old.stored.record.token)) {
    const { shard, id } = old.stored.location;
    const isSameRow = own?.location.shard === shard && own.location.id === id;
    return { stored: old.stored, newer: isSameRow ? undefined : own, previous: old };
  }
  // Only a registration may finish an interrupted change of token. For the rest, that row is another's.
  return { stored: change.kind === 'register' ? entry.stored : own, previous: old?.stored ? undefined : old };
}

/**
 * Each turn's write. `entries` are those of the round's tokens, and then those of the tokens that they replace.
 * The result of each change that is turned down is filled in.
 */
export function plan(
  changes: Change[],
  round: Turn[],
  entries: Indexed[],
  now: number,
  results: ChangeResult[],
): Step[] {
  const steps: Step[] = [];
  let nextPrevious = round.length;
  round.forEach(({ change, position, repeats }, turn) => {
    const entry = entries[turn] as Indexed;
    const old = previousTokenOf(change) ? entries[nextPrevious++] : undefined;
    const { stored, newer, previous } = rowsOf(change, entry, old);
    if (change.kind === 'import' && entry.pointer && !stored) {
      for (const at of [position, ...(repeats ?? [])]) results[at] = { outcome: 'unregistered' };
      return;
    }
    const hadOptedOut = entry.pointer === OPTED_OUT || old?.pointer === OPTED_OUT;
    const leftAlone: string[] = [];
    let at = position;
    try {
      const absorbed = newer?.record ?? (hadOptedOut ? blankRecord(change.platform, change.token, true) : undefined);
      let after = applyChange(stored?.record, change, now, { newer: absorbed, leftAlone });
      if (repeats) for (at of repeats) after = applyChange(after, changes[at] as Change, now, { leftAlone });
      const location = stored?.location;
      steps.push({
        change,
        position,
        entry,
        stored,
        previous,
        newer,
        after,
        location,
        rows: undefined,
        leftAlone,
        repeats,
      });
    } catch (error) {
      if (!(error instanceof SalvoError)) throw error;
      results[at] = { outcome: 'refused', error };
    }
  });
  return steps;
}

function resultOf({ stored, after, location, rows, leftAlone }: Step): ChangeResult {
  if (!after || !location) return { outcome: stored ? 'deleted' : 'absent' };
  const isSame = stored?.rows.profile === rows?.profile && stored?.rows.address === rows?.address;
  const outcome = !stored ? 'created' : isSame ? 'unchanged' : 'updated';
  return { outcome, location, record: after, leftAlone: leftAlone.length > 0 ? [...new Set(leftAlone)] : undefined };
}

/** Fills in the results of steps that have been written. */
export function settle(steps: Step[], results: ChangeResult[]): void {
  for (const step of steps) {
    results[step.position] = resultOf(step);
    if (!step.repeats) continue;
    const repeated = { outcome: 'updated', location: step.location, record: step.after } as ChangeResult;
    for (const position of step.repeats) results[position] = repeated;
  }
}
