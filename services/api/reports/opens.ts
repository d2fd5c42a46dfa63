import type { App } from '../../../shared/config/config.ts';
import { totalOf } from '../../../shared/domain/broadcasts/broadcast.ts';
import type { Story } from '../../../shared/domain/broadcasts/story.ts';
import { actionIdsOf } from '../../../shared/domain/messages/message.ts';
import { parseCounted, UNTESTED } from '../../../shared/domain/messages/rendition.ts';
import { addTo, detailsOf, type Ledger, timelineOf } from '../../../shared/domain/packed/ledger.ts';
import type { OpenRate, OpensReport } from '../../../shared/domain/reports/reports.ts';
import { openRate } from '../../../shared/domain/stats/open-rate.ts';
import { testCounts } from '../../../shared/domain/stats/story-counts.ts';
import { readLedgers, readStory, requireBroadcast } from '../../../shared/store/broadcasts/broadcasts.ts';
import { readOpens } from '../../../shared/store/broadcasts/opens.ts';
import type { Database } from '../../../shared/store/database.ts';
import type { Context } from '../context.ts';

/** Adds up counts by rendition for each variant, or for each locale. */
function sumBy(part: 'variant' | 'locale', counts: [string, number][]): Ledger {
  const sums: Ledger = Object.create(null);
  for (const [counted, count] of counts) addTo(sums, parseCounted(counted)[part], count);
  return sums;
}

function ratesOf(sent: Ledger, opened: Ledger): Record<string, OpenRate> {
  const names = [...new Set([...Object.keys(sent), ...Object.keys(opened)])].sort();
  return Object.fromEntries(names.map((name) => [name, openRate(sent[name] ?? 0, opened[name] ?? 0)]));
}

function ownRates(part: 'variant' | 'locale', sent: Ledger, opens: Ledger): Record<string, OpenRate> {
  return ratesOf(sumBy(part, detailsOf(sent, 'rendition')), sumBy(part, detailsOf(opens, 'rendition')));
}

/** The variants' rates over a whole story, so that a test and its corrections all show the same. */
async function readTestRates(db: Database, story: Story): Promise<Record<string, OpenRate>> {
  const [sent, opens] = await Promise.all([
    Promise.all(story.map(async (member) => totalOf(await readLedgers(db, member)))),
    Promise.all(story.map(({ app, id }) => readOpens(db, app, id))),
  ]);
  const byVariant = (ledgers: Ledger[]): Ledger =>
    sumBy(
      'variant',
      Object.entries(testCounts(story, ledgers)).filter(([, count]) => count > 0),
    );
  return ratesOf(byVariant(sent), byVariant(opens));
}

export async function opensReport({ store }: Context, app: App, id: string): Promise<OpensReport> {
  const broadcast = await requireBroadcast(store, app.name, id);
  const [ledgers, opens, story] = await Promise.all([
    readLedgers(store, broadcast),
    readOpens(store, app.name, id),
    readStory(store, broadcast),
  ]);
  const sent = totalOf(ledgers);
  const sentByPlatform = Object.entries(ledgers).map(([platform, ledger]) => [platform, ledger.sent ?? 0]);
  const isAlone = story.length === 1 || broadcast.origin?.variant !== undefined;
  const { [UNTESTED]: untested, ...variants } = isAlone
    ? ownRates('variant', sent, opens)
    : await readTestRates(store, story);
  return {
    total: openRate(sent.sent ?? 0, opens.opened ?? 0),
    platforms: ratesOf(Object.fromEntries(sentByPlatform), Object.fromEntries(detailsOf(opens, 'platform'))),
    variants,
    untested,
    actions: Object.fromEntries([
      ...actionIdsOf(broadcast.message).map((action) => [action, 0]),
      ...detailsOf(opens, 'action'),
    ]),
    locales: ownRates('locale', sent, opens),
    timeline: timelineOf(opens, broadcast.delivery.startsAt),
  };
}
