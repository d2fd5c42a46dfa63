// An app's drafts: their summaries in one hash, and each one's content apart. User ids are lists, which erasure reaches.

import { type Filter, partsOf } from '../../domain/audiences/audience.ts';
import {
  type DraftContent,
  type DraftSummary,
  MAX_DRAFT_BYTES,
  type SavedDraft,
} from '../../domain/broadcasts/draft.ts';
import { digest } from '../../domain/common/digest.ts';
import { invalidField } from '../../domain/common/errors.ts';
import type { StepWithLists } from '../audiences/new-lists.ts';
import { replaceUserLists } from '../audiences/user-lists.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { Transaction } from '../redis/transaction.ts';

function listsIn({ audience, message }: DraftContent = {}): string[] {
  const filters = [audience, ...(message?.variants ?? []).map(({ when }) => when)];
  const parts = filters.flatMap((filter) => (typeof filter === 'object' ? partsOf(filter) : []));
  return parts.flatMap(({ userList }) => userList?.id ?? []);
}

const summaryText = ({ broadcast, ...summary }: SavedDraft): string => JSON.stringify(summary);

export async function readDraft(db: Database, app: string, id: string): Promise<SavedDraft | undefined> {
  const read = new Transaction().add('HGET', keys.drafts(app), id).add('GET', keys.draft(app, id));
  const [summary, content] = await read.replies<string | null>(db.redis);
  return summary && content ? { ...JSON.parse(summary), broadcast: JSON.parse(content) } : undefined;
}

/** The last changed first, with those that were fired. */
export async function readDraftSummaries(db: Database, app: string): Promise<DraftSummary[]> {
  const summaries = (await db.redis.hvals(keys.drafts(app))).map((text): DraftSummary => JSON.parse(text));
  return summaries.sort((first, second) => second.updatedAt.localeCompare(first.updatedAt));
}

/** A draft's content as it is stored. Its user ids go into lists of `step`. */
export async function contentApart(step: StepWithLists, app: string, whole: DraftContent): Promise<DraftContent> {
  const apart = (filter: Filter): Promise<Filter> => step.filterApart(app, filter);
  const { audience, message } = whole;
  const variants =
    message?.variants &&
    (await Promise.all(
      message.variants.map(async (one) => (one.when ? { ...one, when: await apart(one.when) } : one)),
    ));
  const content = {
    ...whole,
    audience: typeof audience === 'object' ? await apart(audience) : audience,
    message: message && { ...message, variants },
  };
  if (Buffer.byteLength(JSON.stringify(content)) <= MAX_DRAFT_BYTES) return content;
  throw invalidField('broadcast', `a draft may take at most ${MAX_DRAFT_BYTES / 1024} KiB, apart from its user ids`);
}

/** Adds the writes that turn `before` into `after`, and expects that nobody has changed it meanwhile. */
export function stageDraft(
  step: Transaction,
  app: string,
  id: string,
  before?: SavedDraft,
  after?: SavedDraft,
): Transaction {
  step.expect('HGET', keys.drafts(app), id, before && summaryText(before));
  replaceUserLists(step, app, `draft-${digest(id)}`, listsIn(before?.broadcast), listsIn(after?.broadcast));
  if (!after) return step.add('HDEL', keys.drafts(app), id).add('DEL', keys.draft(app, id));
  return step
    .add('HSET', keys.drafts(app), id, summaryText(after))
    .add('SET', keys.draft(app, id), JSON.stringify(after.broadcast));
}
