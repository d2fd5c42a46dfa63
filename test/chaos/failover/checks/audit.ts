// Holds the audit log against the failovers that were played.
import { clockTime } from '../clients/readers.ts';
import type { Drill } from '../drill.ts';
import { Verdict } from '../verdict.ts';

const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;

/** A verdict of its own, since it is asked again until Salvo has noticed the last failover. */
export async function checkAudit({ caller, failovers }: Drill) {
  const verdict = new Verdict();
  const log = await caller.readAll('/v1/audit', 'entries', 1000);
  const entries = log.filter(({ action }) => action === 'redis.failover').reverse();
  const listed = () => `The log has [${entries.map(({ summary }) => summary).join(' | ')}]`;
  verdict.check('audited', entries.length === failovers.length, () => `${failovers.length} were played. ${listed()}`);
  for (const [index, { plan, startedAt, killedAt, endedAt }] of failovers.entries()) {
    const times = (entries[index]?.summary.match(TIME) ?? []).map(Date.parse);
    const [from, to] = [Math.min(...times), Math.max(...times)];
    // Without a gap, there is no telling here when writes were lost.
    const covers = plan.gapMs ? from <= startedAt && to >= killedAt : from <= endedAt && to >= startedAt;
    verdict.check(
      'audited',
      covers,
      () => `One lasted from ${clockTime(startedAt)} to ${clockTime(killedAt ?? endedAt)}. ${listed()}`,
    );
  }
  return verdict;
}
