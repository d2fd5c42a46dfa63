// What happens to a job that keeps killing or failing whoever takes it.
import { endingField } from '../../shared/domain/packed/ledger.ts';
import { MAYBE } from '../../shared/domain/packed/marks.ts';
import { BURIED } from '../../shared/store/personal/pushes.ts';
import { isOutage } from '../../shared/store/redis/faults.ts';
import { itemsOf, type Job, type Put } from '../../shared/store/tubes/jobs.ts';
import type { Claim } from '../../shared/store/tubes/tubes.ts';
import type { WorkerNode } from './node/node.ts';
import type { Item, Source } from './sources/source.ts';
import { Tally } from './tally.ts';

const MAX_FAULTS = 5;
const RETRY_MS = 200;
const GIVEN_UP = endingField('failed', 'Buried');
const UNSCANNED = 'problem:A part of the audience could not be read, and was left out.';

async function setAside(node: WorkerNode, claim: Claim, faulty: Job, source: Source | undefined): Promise<void> {
  const queue = claim.queue === 'scan' ? 'scan' : 'send';
  const now = node.now();
  const tally = new Tally();
  const puts: Put[] = [];
  for (const { job, expiresAt } of source
    ? await node.persist(() => source.split(faulty, claim.lane))
    : [{ job: faulty, expiresAt: 0 }]) {
    const items = queue === 'send' && source ? itemsOf<Item>(job) : [];
    if (items.length > 0) tally.marking(MAYBE).push(...items);
    if (job.faults < MAX_FAULTS) puts.push({ queue, job, dueAt: now + RETRY_MS * job.faults });
    else if (now < expiresAt) {
      puts.push({ queue, job, dueAt: expiresAt, buried: true });
      tally.marking(BURIED).push(...items);
    } else if (queue === 'scan') tally.counts[UNSCANNED] = 1;
    else if (source) tally.ending(GIVEN_UP).push(...items);
    else tally.counts[GIVEN_UP] = job.size;
  }
  const { counts, marks } = source
    ? tally.settlement(source, source.keepMs)
    : { counts: tally.counts, marks: undefined };
  await node.settle(claim, { counts, marks, puts });
}

/** Runs `work` on a taken job. If it throws, the job is tried again, and after a few faults buried until a kick. */
export async function guarded(
  node: WorkerNode,
  claim: Claim,
  job: Job,
  source: Source | undefined,
  work: () => Promise<void>,
): Promise<void> {
  // Once the broadcast is over, even a buried job gets a last try, so that its pushes are counted one by one.
  if (job.faults >= MAX_FAULTS && !(job.faults === MAX_FAULTS && source?.control(node.now()) === 'over')) {
    return setAside(node, claim, job, source);
  }
  try {
    await work();
  } catch (error) {
    if (isOutage(error)) throw error;
    node.log.error({ err: error, lane: claim.lane }, `a ${claim.queue === 'scan' ? 'scan' : 'send'} job failed`);
    await setAside(node, claim, { ...job, faults: job.faults + 1 }, source);
  }
}
