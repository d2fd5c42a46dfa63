// One step of the chained range scan: read on after the last id, put the batches, and hand over to the neighbour.

import { allowedReach } from '../../../shared/domain/broadcasts/approval.ts';
import type { Decide } from '../../../shared/domain/broadcasts/decision.ts';
import { dayOf } from '../../../shared/domain/common/clock.ts';
import type { Profile } from '../../../shared/domain/packed/rows.ts';
import { mayGrow } from '../../../shared/domain/time/late-joiners.ts';
import { lastExpiry } from '../../../shared/domain/time/timing.ts';
import { idsOf } from '../../../shared/store/audiences/plan.ts';
import { passesScan } from '../../../shared/store/broadcasts/approval.ts';
import { passOnScanned } from '../../../shared/store/deliveries/pass-on.ts';
import type { Lane } from '../../../shared/store/keys.ts';
import type { IdRuns } from '../../../shared/store/subscribers/id-runs.ts';
import { agendaEntry } from '../../../shared/store/tubes/agenda.ts';
import { type Chain, chainIn, chainJob } from '../../../shared/store/tubes/chains.ts';
import { type Job, type Put, placeOf, WAITING } from '../../../shared/store/tubes/jobs.ts';
import { type Claim, newClaim, type Taken } from '../../../shared/store/tubes/tubes.ts';
import { guarded } from '../burial.ts';
import type { WorkerNode } from '../node/node.ts';
import { goesAtFullSpeed } from '../node/order.ts';
import type { BroadcastSource } from '../sources/broadcast.ts';
import { Tally } from '../tally.ts';
import { beginPass, laterPass, newcomersIn } from './rescan.ts';

/** Readers who were seen within so many days are the likeliest to look, and go first. */
const RECENT_DAYS = 7;
/** A scan that finds fewer matches than this is slower than the sending, and is divided between workers. */
const SPARSE_SHARE = 0.02;
const FORK_FROM_IDS = 250_000;

function tallyOf(profiles: Profile[], decide: Decide, now: number, isCancelled: boolean, marksAll: boolean): Tally {
  const tally = new Tally();
  const recent = tally.waiting();
  const others = tally.waiting({ queue: 'later', account: WAITING });
  const recentFrom = dayOf(now) - RECENT_DAYS;
  let matched = 0;
  for (const profile of profiles) {
    const decision = decide(profile);
    if (decision.action === 'unmatched') continue;
    matched++;
    if (isCancelled) tally.ending('cancelled').push(profile.id);
    else if (decision.action === 'send') (profile.lastSeenDay >= recentFrom ? recent : others).push(profile.id);
    else if (decision.action === 'defer') tally.deferring(decision.wakeAt).push(profile.id);
    else tally.ending(decision.field).push(profile.id);
  }
  if (marksAll) for (const id of [...recent, ...others]) tally.marking('pending').push(id);
  tally.counts.matched = matched;
  return tally;
}

/** The rest of a chain, for the neighbour. With `mayFork`, its second half is for anyone. */
function handOver(node: WorkerNode, rest: Chain, endId: number, left: IdRuns, mayFork: boolean): Put[] {
  const next = (chain: Chain): Put => ({ queue: 'scan', job: chainJob(chain), dueAt: 0 });
  const { afterId, forks = 0 } = rest;
  if (mayFork && left.size >= FORK_FROM_IDS && 2 ** forks < node.ring.length) {
    const middle = left.at(Math.floor(left.size / 2));
    return [next({ afterId, endId: middle, forks: forks + 1 }), next({ afterId: middle, endId, forks: forks + 1 })];
  }
  // A lane has one turn to give, so divided chains go without.
  return [{ ...next(rest), turn: forks > 0 ? undefined : node.neighbour() }];
}

async function scan(node: WorkerNode, source: BroadcastSource, claim: Claim, job: Job, taken: Taken): Promise<void> {
  const { lane } = claim;
  const { delivery } = source.record;
  const isCancelled = taken.isFlushing || source.isCancelled;
  const isOver = isCancelled || source.control(node.now()) === 'over';
  let chain = chainIn(job);
  const { since } = chain;
  if (since && !chain.until) chain = await node.persist(() => beginPass(node, lane, delivery, since));

  const plan = source.planFor(lane);
  const { afterId, endId = taken.maxId } = chain;
  const ids = (await node.persist(() => plan.idsUpTo(endId))).between(afterId);
  const read =
    afterId < endId ? await node.persist(() => plan.scan(afterId, endId)) : { profiles: [], lastId: afterId };
  const { lastId } = read;
  const profiles = since
    ? await node.persist(() => newcomersIn(node, lane, delivery, chain, read.profiles))
    : read.profiles;
  const now = node.now();
  const decide = await node.persist(() => plan.decider(idsOf(profiles), now));
  const grows = mayGrow(source.record);
  const tally = tallyOf(profiles, decide, now, isCancelled, grows);
  const matched = tally.counts.matched ?? 0;
  if (
    !isOver &&
    !(await node.persist(() => passesScan(node.store, node.appOf(lane.app), source.record, lane, matched)))
  ) {
    return void (await node.settle(claim, { puts: [{ queue: 'scan', job, dueAt: now }] }));
  }
  const covered = ids.between(afterId, lastId);
  await node.persist(() => passOnScanned(node.store, source.record, lane, covered));
  const scanned = covered.size;
  if (!since) tally.counts.scanned = scanned;

  // A later pass relies on the marks, so they must outlast the broadcast.
  const keepMs = source.keepMs + (grows ? Math.max(0, lastExpiry(delivery) - now) : 0);
  const settlement = tally.settlement(source, keepMs);
  if (lastId < endId) {
    const isSparse = matched < scanned * SPARSE_SHARE;
    // `passesScan` relies on one step at a time in a lane.
    const isLimited = allowedReach(node.appOf(lane.app).approval, source.record) < Infinity;
    const mayFork = isSparse && !grows && !isLimited;
    settlement.puts.push(...handOver(node, { ...chain, afterId: lastId }, endId, ids.between(lastId), mayFork));
  } else if (grows) {
    const passes = await node.persist(() => laterPass(node, lane, delivery, chain.until ?? delivery.startsAt));
    // A hold or a stop puts passes off. Their readers are still counted, so that a follow-up knows who missed it.
    settlement.puts.push(...passes.filter(({ dueAt }) => !isOver || dueAt <= now));
  }
  if ((await node.settle(claim, settlement)) === 'lost') return;
  node.scanned += read.profiles.length;
  node.meterOf(lane.app, placeOf(lane).platform).countEndings(tally.outcomes());
}

/** Takes the lane's next step when its turn comes. */
export function requestScan(node: WorkerNode, source: BroadcastSource, lane: Lane): void {
  function mayScan(): boolean {
    const control = source.control(node.now());
    // A node whose config lacks the app does not know its quiet hours, so it only counts off what is over.
    const isAllowed = control === 'over' || (control === 'run' && node.config().apps.has(lane.app));
    return isAllowed && !source.isStale && !node.stopping;
  }
  async function run(): Promise<void> {
    if (!mayScan()) return;
    if (goesAtFullSpeed(source.record)) node.scheduler.noteFullSpeed(source.rank);
    const claim = newClaim(lane, 'scan');
    const taken = await node.take(claim, { want: 0, plannedAt: source.plannedAt });
    const { job } = taken;
    if (job) await guarded(node, claim, job, source, () => scan(node, source, claim, job, taken));
  }
  if (mayScan()) node.scheduler.request(agendaEntry('scan', lane), { rank: source.rank, run });
}
