// Takes a live event's updates to the phones that have no channel, one round at a time. Say the round for 1-0 is
// half done when the score becomes 2-0. It sends 2-0 to the second half, and the next round sends 2-0 to the first.
// Starting afresh at each update would starve the end of a large audience.
import type { Broadcast } from '../../../shared/domain/broadcasts/broadcast.ts';
import { isScanned } from '../../../shared/domain/broadcasts/broadcast.ts';
import { isRunning } from '../../../shared/domain/broadcasts/lifecycle.ts';
import { fansOut, LIVE_ARRIVAL_MS, LIVE_LIFE_MS } from '../../../shared/domain/broadcasts/live.ts';
import { SECOND_MS } from '../../../shared/domain/common/clock.ts';
import { digest } from '../../../shared/domain/common/digest.ts';
import { countsOf, type Ledger, sumLedgers } from '../../../shared/domain/packed/ledger.ts';
import { readBroadcast, readLedgers } from '../../../shared/store/broadcasts/broadcasts.ts';
import { type LiveRecord, writeRound } from '../../../shared/store/live/events.ts';
import type { Store } from '../../../shared/store/store.ts';

/** A round that has got no further for this long only waits for retries, and must not hold up the other phones. */
const STALLED_MS = 1000;
const LOOK_MS = 100;

async function readProgress(
  store: Store,
  broadcast: Broadcast,
): Promise<{ isScanned: boolean; isOver: boolean; progress: number; sent: number }> {
  const ledgers = Object.entries(await readLedgers(store, broadcast)).filter(([platform]) => fansOut(platform));
  const total: Ledger = sumLedgers(ledgers.map(([, ledger]) => ledger));

  const { matched, pending, sent } = countsOf(total);
  const hasFoundAll = Boolean(broadcast.finishedAt) || isScanned(total, ledgers.length * store.shards.length);
  const progress = (total.scanned ?? 0) + matched - pending;
  return { isScanned: hasFoundAll, isOver: hasFoundAll && pending === 0, progress, sent };
}

/**
 * A round goes to the start's audience as it is now, which takes in those who have joined since, but not to those
 * from whom the start was withheld. Until the start's scan has found all of those, it goes only where the start did.
 */
function roundOf({ event, round }: LiveRecord, start: Broadcast, isStartScanned: boolean, now: number): Broadcast {
  const { app, id, sequence } = event;
  const whom = isStartScanned
    ? { except: { group: 'withheld' as const, ids: [id] } }
    : { only: { group: 'received' as const, ids: [id] } };
  return {
    id: digest('live', app, round.id, String(sequence)),
    app,
    live: { event: id, isUpdate: true },
    audience: { ...start.audience, ...whom },
    delivery: { startsAt: now, ttlSeconds: LIVE_LIFE_MS / SECOND_MS, quietHours: 'ignore' },
    message: { silent: true },
    firedBy: start.firedBy,
    createdAt: now,
    collapseId: start.collapseId,
    fingerprint: '',
    platforms: start.platforms.filter(fansOut),
    leftOut: [],
    estimated: start.estimated,
    stage: 'sending',
    revision: 0,
  };
}

/** Begins the next round if it is time. Returns when to look again. */
export async function advanceRounds(store: Store, record: LiveRecord, start: Broadcast): Promise<number> {
  const { event, round } = record;
  if (event.sequence === 0 || !start.platforms.some(fansOut)) return Infinity;
  const ofStart = await readProgress(store, start);
  // A start that was on its way may have had an older state. Another round is for those, and skips all the rest.
  const hasNewStarts = ofStart.isOver && ofStart.sent !== round.starts;
  if (round.sequence === event.sequence && !hasNewStarts) {
    return start.finishedAt ? Infinity : store.clock.now() + LIVE_ARRIVAL_MS;
  }
  const current = round.id === start.id ? start : await readBroadcast(store, event.app, round.id);
  const now = store.clock.now();
  if (current && !current.finishedAt) {
    const { isOver, progress } = await readProgress(store, current);
    const hasMoved = progress !== round.progress;
    if (!isOver && hasMoved) await writeRound(store, record, { ...round, progress, progressAt: now });
    if (!isOver && (hasMoved || now - round.progressAt < STALLED_MS)) return now + LOOK_MS;
  }
  const fired = roundOf(record, start, ofStart.isScanned, now);
  const cancelled = current && current !== start && isRunning(current) ? current : undefined;
  const next = { id: fired.id, sequence: event.sequence, progress: 0, progressAt: now, starts: ofStart.sent };
  await writeRound(store, record, next, { fired, cancelled });
  return now;
}
