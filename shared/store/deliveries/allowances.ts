// Keeps frequency caps across nodes. A batch asks for its devices and looks at what they have had in one step, so of
// two batches that want a device's last allowance, the second sees the first. It then holds only those that it may
// send to, until their answers are in. Every call is safe to repeat.

import { isMarkIn } from '../../domain/audiences/facts.ts';
import type { Place } from '../../domain/audiences/selection.ts';
import { isCounted, windowMs } from '../../domain/broadcasts/caps.ts';
import type { AppRules, Sendable } from '../../domain/broadcasts/decision.ts';
import { idsOf, type Story } from '../../domain/broadcasts/story.ts';
import { digest } from '../../domain/common/digest.ts';
import type { Cap } from '../../domain/common/fields.ts';
import { groupBy } from '../../domain/common/values.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { script } from '../redis/script.ts';
import { LEASE_MS } from '../tubes/tubes.ts';
import { readMarks } from './marks.ts';
import { capPageOf, findFull, type Line, readLines, writeLine } from './usage.ts';

/** A hold is one of these letters and a line. */
const [ASKED, GRANTED] = ['a', 'g'];
const STORY_LENGTH = 8;

interface PageWrite {
  hold: string;
  reached: string;
  stale: string[];
}

const write = script<object, [holds: string[], log: string][]>('allowances', 'running-work');

/** What the caps mean for one broadcast in one place. */
export interface CapTerms {
  app: AppRules;
  caps: Cap[];
  place: Place;
  /** The id of its story's original. A story takes one place in the tray, and uses one allowance. */
  story: string;
  /** The story's other broadcasts. */
  others: string[];
  /** Its pushes are held back at a cap, and not only counted. */
  applies: boolean;
}

/** Nothing, if the broadcast has no part in the caps. One that is only rehearsed has no id, and may have no story. */
export function capTermsOf(
  app: AppRules & { caps: Cap[] },
  source: Sendable & { id?: string },
  story: Story,
  place: Place,
): CapTerms | undefined {
  const { caps } = app;
  if (!isCounted(source, caps)) return undefined;
  const others = idsOf(story).filter((id) => id !== source.id);
  return { app, caps, place, story: story[0]?.id ?? '', others, applies: source.delivery.caps !== 'ignore' };
}

/** Why a push may not leave: the device has had its fill, or will have if the pushes now in flight arrive. */
export type Shortage = 'capped' | 'contested';

const tagOf = ({ story }: CapTerms): string => digest(story).slice(0, STORY_LENGTH);

const byPage = (ids: number[]): Map<number, number[]> => groupBy(ids, capPageOf);

/** Those of `ids` who have another push of the story. A correction reaches them whatever the caps say, and is free. */
export async function findCorrected(
  db: Database,
  { app, place, others }: CapTerms,
  ids: number[],
): Promise<Set<number>> {
  const marks = await Promise.all(others.map((other) => readMarks(db, app, place, other, ids)));
  return new Set(marks.flatMap((markOf) => ids.filter((id) => isMarkIn(markOf(id), 'received'))));
}

/** Those who would be capped at the time that `dueAt` gives each, by what has been sent so far. It reserves nothing. */
export async function findCapped(db: Database, terms: CapTerms, dueAt: Map<number, number>): Promise<Set<number>> {
  const pages = [...byPage([...dueAt.keys()])].map(async ([page, ids]) => {
    const lines = readLines((await db.redis.get(keys.capLog(terms.place, page))) ?? '');
    const times = ids.map((id) => dueAt.get(id) as number);
    const isFull = findFull(lines, terms.caps, tagOf(terms), ids, times);
    return ids.filter((_id, position) => isFull[position]);
  });
  const full = (await Promise.all(pages)).flat();
  const corrected = await findCorrected(db, terms, full);
  return new Set(full.filter((id) => !corrected.has(id)));
}

/** One batch's allowances. */
export class Allowances {
  private readonly db: Database;
  private readonly terms: CapTerms;
  private readonly holder: string;
  private readonly story: string;
  private readonly keepMs: number;
  /** The pages on which it may have a hold, each with the holds of dead batches that it is to clear. */
  private readonly pages = new Map<number, string[]>();

  constructor(db: Database, terms: CapTerms, holder: string) {
    this.db = db;
    this.terms = terms;
    this.holder = holder;
    this.story = tagOf(terms);
    this.keepMs = Math.max(LEASE_MS, ...terms.caps.map(windowMs));
  }

  private write(state: string, held: Map<number, number[]>, reached?: Map<number, number[]>) {
    const { db, holder, keepMs, story } = this;
    const { place } = this.terms;
    const now = db.clock.now();
    for (const page of held.keys()) if (!this.pages.has(page)) this.pages.set(page, []);
    const pages = [...this.pages].map(([page, stale]): PageWrite => {
      const line = writeLine(now, story, held.get(page) ?? []);
      return { hold: line && state + line, reached: writeLine(now, story, reached?.get(page) ?? []), stale };
    });
    const pageKeys = [...this.pages.keys()].flatMap((page) => [keys.capHolds(place, page), keys.capLog(place, page)]);
    return write(db.redis, pageKeys, { holder, now, keepMs, looks: state === ASKED, pages });
  }

  /** Says who is short of an allowance. Nothing may leave before `update` has named those that are kept. */
  async ask(ids: number[]): Promise<Map<number, Shortage>> {
    const wanted = byPage(ids);
    const seen = await this.write(ASKED, wanted);
    const now = this.db.clock.now();
    const shortages = new Map<number, Shortage>();
    [...wanted].forEach(([page, here], position) => {
      const [holds = [], log = ''] = seen[position] ?? [];
      const { lapsed, live, stale } = this.sort(holds, now);
      this.pages.set(page, stale);
      const [sent, times] = [[...readLines(log), ...lapsed], here.map(() => now)];
      const isFull = findFull(sent, this.terms.caps, this.story, here, times);
      const mayFill = live.length > 0 ? findFull([...sent, ...live], this.terms.caps, this.story, here, times) : isFull;
      here.forEach((id, at) => {
        if (mayFill[at]) shortages.set(id, isFull[at] ? 'capped' : 'contested');
      });
    });
    return shortages;
  }

  /** A batch that died while it was sending may have reached any of its devices, so its hold counts as sent. */
  private sort(holds: string[], now: number): { lapsed: Line[]; live: Line[]; stale: string[] } {
    const [lapsed, live, stale]: [Line[], Line[], string[]] = [[], [], []];
    for (let at = 0; at < holds.length; at += 2) {
      const [holder = '', hold = ''] = holds.slice(at, at + 2);
      const line = readLines(hold.slice(1))[0] as Line;
      if (holder === this.holder) continue;
      if (now < line.at + LEASE_MS) {
        if (line.story !== this.story) live.push(line);
      } else if (hold.startsWith(GRANTED) && now < line.at + this.keepMs) lapsed.push(line);
      else stale.push(holder);
    }
    return { lapsed, live, stale };
  }

  /** Counts the pushes that have `left`, holds the allowances of the `open` ones, and gives back all others. */
  async update(left: number[], open: number[]): Promise<void> {
    if (this.pages.size + open.length === 0) return;
    const held = byPage(open);
    await this.write(GRANTED, held, byPage(left));
    this.pages.clear();
    for (const page of held.keys()) this.pages.set(page, []);
  }
}
