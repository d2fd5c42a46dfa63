import type { App } from '../../../shared/config/config.ts';
import { totalOf } from '../../../shared/domain/broadcasts/broadcast.ts';
import { actionIdsOf } from '../../../shared/domain/messages/message.ts';
import { UNTESTED } from '../../../shared/domain/messages/rendition.ts';
import { addTo, detailsOf, type Ledger, timelineOf } from '../../../shared/domain/packed/ledger.ts';
import type { OpenRate, OpensReport } from '../../../shared/domain/reports/reports.ts';
import { openRate } from '../../../shared/domain/stats/open-rate.ts';
import { readLedgers, requireBroadcast } from '../../../shared/store/broadcasts/broadcasts.ts';
import { readOpens } from '../../../shared/store/broadcasts/opens.ts';
import type { Context } from '../context.ts';

function byRenditionPart(ledger: Ledger, part: 0 | 1): Ledger {
  const sums: Ledger = Object.create(null);
  for (const [rendition, count] of detailsOf(ledger, 'rendition'))
    addTo(sums, rendition.split('\t')[part] ?? '', count);
  return sums;
}

function ratesOf(sent: Ledger, opened: Ledger): Record<string, OpenRate> {
  const names = [...new Set([...Object.keys(sent), ...Object.keys(opened)])].sort();
  return Object.fromEntries(names.map((name) => [name, openRate(sent[name] ?? 0, opened[name] ?? 0)]));
}

export async function opensReport({ store }: Context, app: App, id: string): Promise<OpensReport> {
  const broadcast = await requireBroadcast(store, app.name, id);
  const [ledgers, opens] = await Promise.all([readLedgers(store, broadcast), readOpens(store, app.name, id)]);
  const sent = totalOf(ledgers);
  const sentByPlatform = Object.entries(ledgers).map(([platform, ledger]) => [platform, ledger.sent ?? 0]);
  const { [UNTESTED]: untested, ...variants } = ratesOf(byRenditionPart(sent, 0), byRenditionPart(opens, 0));
  return {
    total: openRate(sent.sent ?? 0, opens.opened ?? 0),
    platforms: ratesOf(Object.fromEntries(sentByPlatform), Object.fromEntries(detailsOf(opens, 'platform'))),
    variants,
    untested,
    actions: Object.fromEntries([
      ...actionIdsOf(broadcast.message).map((action) => [action, 0]),
      ...detailsOf(opens, 'action'),
    ]),
    locales: ratesOf(byRenditionPart(sent, 1), byRenditionPart(opens, 1)),
    timeline: timelineOf(opens, broadcast.delivery.startsAt),
  };
}
