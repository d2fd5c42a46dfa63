// Saving, listing and discarding drafts. Each change names the revision that it was made on, so none is overwritten unseen.

import type { App } from '../../../shared/config/config.ts';
import { type Author, joinAuthors } from '../../../shared/domain/broadcasts/approval.ts';
import {
  DRAFT_DAYS,
  type DraftSave,
  type DraftSummary,
  MAX_DRAFTS,
  type SavedDraft,
} from '../../../shared/domain/broadcasts/draft.ts';
import { DAY_MS, iso } from '../../../shared/domain/common/clock.ts';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { contentApart, readDraft, readDraftSummaries, stageDraft } from '../../../shared/store/broadcasts/drafts.ts';
import { update } from '../../../shared/store/update.ts';
import { summaryOf } from '../access/audit.ts';
import type { Context } from '../context.ts';

export async function requireDraft({ store }: Context, app: App, id: string): Promise<SavedDraft> {
  const draft = await readDraft(store, app.name, id);
  if (!draft) throw new SalvoError('not-found', `App ${app.name} has no draft ${id}. It may have been discarded.`);
  return draft;
}

function conflictOf(draft: SavedDraft | undefined, seen: number): string | undefined {
  if (!draft) return seen === 0 ? undefined : 'This draft has been discarded. Save it as a new one.';
  if (draft.firedAs) return `${draft.updatedBy} has already fired this draft, as broadcast ${draft.firedAs}.`;
  if (draft.revision === seen) return undefined;
  if (seen === 0) return `A draft with this id exists. Read it, and give its revision, which is ${draft.revision}.`;
  return `${draft.updatedBy} has changed this draft since you read it. Read it again first.`;
}

/** Refuses to act on a draft that is not as the caller saw it. Revision 0 stands for no draft. */
export function assertUnchanged(draft: SavedDraft | undefined, seen: number): void {
  const conflict = conflictOf(draft, seen);
  if (conflict) throw new SalvoError('conflict', conflict);
}

function deleteDraftIf({ store }: Context, app: App, id: string, test: (draft: SavedDraft) => boolean): Promise<void> {
  return update(store, 'draft', 'running-work', async (step) => {
    const draft = await readDraft(store, app.name, id);
    if (draft && test(draft)) stageDraft(step, app.name, id, draft, undefined);
  });
}

/** Those that wait to be fired. Old ones are removed on the way. */
export async function listDrafts(context: Context, app: App): Promise<DraftSummary[]> {
  const oldest = iso(context.store.clock.now() - DRAFT_DAYS * DAY_MS);
  const isOld = ({ updatedAt }: DraftSummary): boolean => updatedAt < oldest;
  const all = await readDraftSummaries(context.store, app.name);
  for (const { id } of all.filter(isOld)) await deleteDraftIf(context, app, id, isOld);
  return all.filter((draft) => !isOld(draft) && !draft.firedAs);
}

export function saveDraft(
  context: Context,
  app: App,
  id: string,
  { broadcast, revision }: DraftSave,
  { firedBy, authors, idempotencyKey }: { firedBy: string; authors: Author[]; idempotencyKey?: string },
): Promise<SavedDraft> {
  const { store } = context;
  return update(store, 'draft', 'new-work', async (step) => {
    const before = await readDraft(store, app.name, id);
    if (idempotencyKey && before?.saveKey === idempotencyKey && before.revision === revision + 1) return before;
    assertUnchanged(before, revision);
    if (!before && (await listDrafts(context, app)).length >= MAX_DRAFTS) {
      throw new SalvoError('conflict', `An app has at most ${MAX_DRAFTS} drafts. Discard some.`);
    }
    const after: SavedDraft = {
      id,
      revision: revision + 1,
      headline: summaryOf(broadcast.message ?? {}),
      label: broadcast.label,
      authors: joinAuthors(before?.authors, authors),
      updatedBy: firedBy,
      updatedAt: iso(store.clock.now()),
      saveKey: idempotencyKey,
      broadcast: await contentApart(step, app.name, broadcast),
    };
    stageDraft(step, app.name, id, before, after);
    return after;
  });
}

/** What is kept of a draft that has been fired, to tell those who still have it open. */
export function firedDraft(draft: SavedDraft, firedAs: string, by: string, now: number): SavedDraft {
  return {
    ...draft,
    revision: draft.revision + 1,
    updatedBy: by,
    updatedAt: iso(now),
    saveKey: undefined,
    firedAs,
    broadcast: {},
  };
}

/** Discarding one that is gone changes nothing. */
export function discardDraft(context: Context, app: App, id: string, revision?: number): Promise<void> {
  return deleteDraftIf(context, app, id, (draft) => {
    if (revision !== undefined) assertUnchanged(draft, revision);
    return true;
  });
}
