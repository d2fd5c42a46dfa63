// Changes subscribers by token: read, merge in TypeScript, and write if nothing changed meanwhile.

import { packRows } from '../../domain/packed/rows.ts';
import type { Change } from '../../domain/readers/changes.ts';
import { userKey } from '../../domain/readers/record.ts';
import type { Database } from '../database.ts';
import { untilWritten } from '../redis/retry.ts';
import { type Copy, copyAttributes, hasUsers, unpackUser, userRecordSlot } from './attributes.ts';
import { followTokens, type Indexed, placeNumber, type TokenRef } from './find.ts';
import { takeIds } from './id-ranges.ts';
import {
  type Location,
  readSlots,
  type Slot,
  type TokenSlot,
  tokenSlot,
  UNREGISTERED,
  unpackPointer,
} from './indexes.ts';
import {
  type ChangeResult,
  nextRound,
  plan,
  previousTokenOf,
  type SlottedChange,
  type Step,
  settle,
  type Turn,
} from './plan.ts';
import { confirmWithdrawn, findWithdrawn, noteWithdrawn } from './withdrawn.ts';
import { writeSteps } from './write-steps.ts';

export type { ChangeResult, SlottedChange };

function unnumbered(app: string, { change, entry }: Step): Location {
  return { app, platform: change.platform, shard: entry.slot.shard, id: 0 };
}

/** Gives the new rows their ids. An id whose write then fails is simply never used. */
async function allocateIds(db: Database, app: string, steps: Step[]): Promise<void> {
  const waiting = new Map<number, Location[]>();
  for (const step of steps) {
    if (step.location || !step.after) continue;
    step.location = unnumbered(app, step);
    const fresh = waiting.get(placeNumber(step.location));
    if (fresh) fresh.push(step.location);
    else waiting.set(placeNumber(step.location), [step.location]);
  }
  await Promise.all(
    [...waiting.values()].map(async (fresh) => {
      let id = await takeIds(db, fresh[0] as Location, fresh.length);
      for (const location of fresh) location.id = id++;
    }),
  );
}

function pack(steps: Step[]): void {
  for (const step of steps) step.rows = step.after && packRows(step.location?.id ?? 0, step.after);
}

/** The index entries of a round's tokens, and then those of the tokens that they replace. */
function readEntries(db: Database, app: string, round: Turn[]): Promise<Indexed[]> {
  const refs: TokenRef[] = round.map(({ change }) => change);
  for (const { change } of round) {
    const token = previousTokenOf(change);
    if (token) refs.push({ platform: change.platform, token });
  }
  return followTokens(db, app, refs);
}

/** Takes imported tokens to be new without looking. If one is not, its claim fails and the next round looks. */
async function guessEntries(db: Database, app: string, round: Turn[]): Promise<Indexed[]> {
  const others = round.filter(({ change }) => change.kind !== 'import');
  const read = await readEntries(db, app, others);
  let next = 0;
  const entries = round.map(({ change: { kind, slot } }): Indexed => {
    return kind === 'import'
      ? { slot: slot as TokenSlot, pointer: null, stored: undefined }
      : (read[next++] as Indexed);
  });
  return entries.concat(read.slice(next));
}

function importedSlots(db: Database, app: string, changes: SlottedChange[]): TokenSlot[] {
  const imports = changes.filter(({ kind }) => kind === 'import');
  for (const change of imports) change.slot ??= tokenSlot(db, app, change.platform, change.token);
  return imports.map(({ slot }) => slot as TokenSlot);
}

/** The tokens that steps delete or replace, and that Salvo has never had. */
function unknownSlots(steps: Step[]): TokenSlot[] {
  const slots: TokenSlot[] = [];
  for (const { change, entry, previous } of steps) {
    const gone = change.kind === 'delete' ? entry : previous;
    if (gone && !gone.pointer) slots.push(gone.slot);
  }
  return slots;
}

/** Reads the attributes only once the rows are written: a later change to them then finds these devices itself. */
async function giveAttributes(db: Database, app: string, steps: Step[]): Promise<void> {
  const signedIn = steps.filter(({ change, after }) => after?.userId && 'fields' in change) as Required<Step>[];
  if (signedIn.length === 0 || !(await hasUsers(db, app))) return;
  const slots = signedIn.map(({ after }) => userRecordSlot(db, app, userKey(after.userId as string)));
  const stale: Copy[] = [];
  (await readSlots(db, slots)).map(unpackUser).forEach(({ packedAttributes }, position) => {
    const { after, location } = signedIn[position] as Required<Step>;
    if (after.packedAttributes === packedAttributes) return;
    after.packedAttributes = packedAttributes;
    const slot = slots[position] as Slot;
    stale.push({ location, userId: after.userId as string, slot, packedAttributes });
  });
  await copyAttributes(db, stale);
}

/**
 * Applies changes as if in order. Each is safe to repeat, so a caller may try again after an outage.
 * `likelyNew` saves a read when no imported token is stored yet, and costs a write when one is.
 */
export async function changeSubscribers(
  db: Database,
  app: string,
  changes: Change[],
  likelyNew = false,
): Promise<ChangeResult[]> {
  const results = new Array<ChangeResult>(changes.length);
  const confirmed = confirmWithdrawn(db, app, importedSlots(db, app, changes));
  // A failure is met where it is awaited.
  confirmed.catch(() => {});
  let read = likelyNew ? guessEntries : readEntries;
  await untilWritten('subscriber', async () => {
    for (let round = nextRound(changes, results); round.length > 0; round = nextRound(changes, results)) {
      const steps = plan(changes, round, await read(db, app, round), db.clock.now(), results);
      read = readEntries;
      // A withdrawn token that is confirmed after the read makes its claim fail.
      await Promise.all([allocateIds(db, app, steps), confirmed, noteWithdrawn(db, app, unknownSlots(steps))]);
      pack(steps);
      const written = await writeSteps(db, app, steps);
      await giveAttributes(db, app, written);
      settle(written, results);
      if (written.length < steps.length) return false;
    }
    return true;
  });
  return results;
}

/** What `changeSubscribers` would answer for each token's first change. Nothing is written, so a new row has id 0. */
export async function previewChanges(db: Database, app: string, changes: Change[]): Promise<ChangeResult[]> {
  const results = new Array<ChangeResult>(changes.length);
  const withdrawn = new Set(await findWithdrawn(db, app, importedSlots(db, app, changes)));
  for (let round = nextRound(changes, results); round.length > 0; round = nextRound(changes, results)) {
    const entries = await readEntries(db, app, round);
    for (const entry of entries) if (withdrawn.has(entry.slot)) entry.pointer ??= UNREGISTERED;
    const steps = plan(changes, round, entries, db.clock.now(), results);
    for (const step of steps) step.location ??= unnumbered(app, step);
    pack(steps);
    settle(steps, results);
  }
  return results;
}

/** Does what is left of a merge across shards. Mostly the request that began it has done so already. */
export async function finishMerge(db: Database, app: string, change: Change): Promise<void> {
  const { platform, token } = change;
  const [entry, old] = await followTokens(db, app, [change, { platform, token: previousTokenOf(change) as string }]);
  if (old?.stored?.record.token !== token) return;
  const wasDeletedSince = !unpackPointer(entry?.slot as TokenSlot, entry?.pointer ?? null);
  await changeSubscribers(db, app, wasDeletedSince ? [change, { kind: 'delete', platform, token }] : [change]);
}
