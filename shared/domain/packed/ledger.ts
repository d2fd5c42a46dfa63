// A ledger is a flat map of counters, kept per lane. Its fields are `name` or `name:detail`, as in
// `{ matched: 10, sent: 7, 'invalid:BadDeviceToken': 1, pending: 2 }`.
import { iso, MINUTE_MS, SECOND_MS } from '../common/clock.ts';
import { type Counts, ENDINGS, type Ending, type Timeline } from '../reports/reports.ts';

export type Ledger = Record<string, number>;

export function addTo(ledger: Ledger, field: string, amount: number): void {
  ledger[field] = (ledger[field] ?? 0) + amount;
}

export function sumLedgers(ledgers: Ledger[]): Ledger {
  const sum: Ledger = {};
  for (const ledger of ledgers) for (const [field, amount] of Object.entries(ledger)) addTo(sum, field, amount);
  return sum;
}

/** The details and amounts of all fields under one name. */
export function detailsOf(ledger: Ledger, name: string): [string, number][] {
  return Object.entries(ledger)
    .filter(([field]) => field.startsWith(`${name}:`))
    .map(([field, amount]) => [field.slice(name.length + 1), amount]);
}

export function endingField(ending: Ending, reason?: string): string {
  return reason ? `${ending}:${reason}` : ending;
}

export function deferredField(wakeAt: number): string {
  return `deferred:${wakeAt}`;
}

export function countsOf(ledger: Ledger): Counts {
  const total = (name: string): [string, number] => [
    name,
    detailsOf(ledger, name).reduce((sum, [, amount]) => sum + amount, ledger[name] ?? 0),
  ];
  return Object.fromEntries(['matched', ...ENDINGS, 'deferred', 'pending', 'repeated'].map(total)) as Counts;
}

export function wakesOf(ledger: Ledger): { at: string; count: number }[] {
  return detailsOf(ledger, 'deferred')
    .sort(([first], [second]) => Number(first) - Number(second))
    .map(([at, count]) => ({ at: iso(Number(at)), count }));
}

/**
 * The timeline's field for a moment. Periods grow with the broadcast's age, so a long one stays small:
 * after 5 seconds it is `period:5+1`, and after 205 it is `period:200+10`.
 */
export function periodField(startsAt: number, now: number, shortestMs = SECOND_MS): string {
  const ageMs = Math.max(0, now - startsAt);
  const periodMs = [SECOND_MS, 10 * SECOND_MS, MINUTE_MS, 10 * MINUTE_MS, 60 * MINUTE_MS].find(
    (length) => length >= shortestMs && ageMs < length * 120,
  );
  const lengthMs = periodMs ?? 360 * MINUTE_MS;
  return `period:${Math.floor(ageMs / lengthMs) * (lengthMs / SECOND_MS)}+${lengthMs / SECOND_MS}`;
}

export function timelineOf(ledger: Ledger, startsAt: number): Timeline {
  return detailsOf(ledger, 'period')
    .map(([period, count]) => ({ bounds: period.split('+').map(Number), count }))
    .map(({ bounds: [offset = 0, seconds = 1], count }) => ({ at: iso(startsAt + offset * SECOND_MS), seconds, count }))
    .sort((first, second) => first.at.localeCompare(second.at));
}
