// A schedule outlives its texts. If everyone who ever saved it stayed an author, nobody would be left to approve it.
import { type Author, joinAuthors, wordsOf } from '../../../shared/domain/broadcasts/approval.ts';
import { digest } from '../../../shared/domain/common/digest.ts';
import type { Message } from '../../../shared/domain/messages/message.ts';
import type { Schedule } from '../../../shared/domain/schedules/schedule.ts';

type Authorship = Pick<Schedule, 'authors' | 'savers' | 'writers'>;

/** Those whose words it still has, whoever saved it last, and whoever has since last resumed it or changed one of its segments. */
export function authorsOf({ writers, savers }: Omit<Authorship, 'authors'>, latest: Author[] = []): Author[] {
  return joinAuthors(...Object.values(writers), savers, latest);
}

/** A server key is no author, and takes nobody's place unless it replaces all the words. */
export function authorshipAfterSave(before: Authorship | undefined, message: Message, by: Author[]): Authorship {
  const texts = wordsOf(message).map((text) => digest(text));
  const writers = Object.fromEntries(texts.map((text) => [text, before?.writers[text] ?? by]));
  const isAllNew = texts.length > 0 && !texts.some((text) => before?.writers[text]);
  if (before && by.length === 0 && !isAllNew) return { authors: before.authors, savers: before.savers, writers };
  return { authors: authorsOf({ writers, savers: by }), savers: by, writers };
}
