// One source's supply to one destination: it takes batches from the shards just in time, and none that it cannot send.
import { MINUTE_MS } from '../../../shared/domain/common/clock.ts';
import type { DueWork } from '../../../shared/store/tubes/agenda.ts';
import { BATCH_SIZE } from '../../../shared/store/tubes/jobs.ts';
import { partsOf, queueOfService } from '../../../shared/store/tubes/queues.ts';
import { newClaim } from '../../../shared/store/tubes/tubes.ts';
import { guarded } from '../burial.ts';
import { OLDER_EVERY } from '../node/scheduler.ts';
import { Batch } from './batch.ts';
import { cancelJob, decideJob } from './decide.ts';
import { type Context, Recorder } from './record.ts';

/** What a take is for. */
export type Purpose =
  | 'send'
  /** To try one push on a service that is held, or whose scope is in doubt. */
  | 'probe'
  /** To count off what has ended and pass other services' pushes on, without sending. */
  | 'sort'
  /** To retire parked tokens, now that their scope is proven. */
  | 'retire';

const SIZES: Record<Purpose, number> = { send: BATCH_SIZE, probe: 1, sort: BATCH_SIZE, retire: BATCH_SIZE };
/** The newest registrations are the likeliest to be good. After so many, probes are drawn at random. */
const NEWEST_PROBES = 10;
/** Pushes that wait in a lane without an end, or for credentials, are looked at this often to see what has expired. */
const REVIEW_MS = MINUTE_MS;
/** Bounds what is read when batch after batch ends without a send. */
const MAX_BATCHES_RECORDING = 8;

export class Feed {
  readonly context: Context;
  /** When it was last given a batch. */
  servedAt = 0;
  isTaking = false;
  private readonly onChange: () => void;
  /** The queues that are known to have work due, in the order in which they are served. */
  private readonly due = new Map<string, DueWork>();
  private batches: Batch[] = [];
  private fairSamples = 0;
  private isClosed = false;
  /** It waits for a permit, and costs nothing until then. */
  private restsUntil = 0;

  constructor(context: Context, onChange: () => void) {
    this.context = context;
    this.onChange = onChange;
  }

  get isIdle(): boolean {
    return this.batches.length === 0 && this.due.size === 0 && !this.isTaking;
  }

  get unsent(): number {
    return this.batches.reduce((sum, batch) => sum + batch.unsent, 0);
  }

  get unrecorded(): number {
    return this.batches.reduce((sum, batch) => sum + batch.unrecorded, 0);
  }

  wake(work: DueWork): void {
    this.due.set(`${work.lane.shard} ${work.queue}`, work);
  }

  /** Gives back what it holds, and takes no more. */
  close(): void {
    this.isClosed = true;
  }

  private purposeOf({ queue, dueAt }: DueWork, now: number): Purpose | undefined {
    const { source, destination } = this.context;
    const { account, service } = destination.route;
    const { kind, scope } = partsOf(queue);
    const control = source.control(now);
    if (this.isClosed || source.isStale || control === 'hold') return undefined;
    if (kind === 'rejected' && (control === 'over' || scope === destination.scope)) return undefined;
    if (control === 'over') return 'sort';

    const review =
      kind !== 'rejected' && (source.isStanding || !service) && now - dueAt > REVIEW_MS ? 'sort' : undefined;
    if (kind === 'parked' && scope === destination.scope) return destination.isProven ? 'retire' : review;
    const { state } = destination;
    if (state === 'open') return 'send';
    // Other services' pushes must not wait behind this one's.
    if (queue === 'send' && account?.serviceOf) return 'sort';
    return review ?? (state === 'probing' ? 'probe' : undefined);
  }

  /** Takes in answers, and closes the batches that may no longer be sent as they were read. */
  collect(now: number): void {
    if (this.batches.length === 0) return;
    const { source, destination } = this.context;
    const { state } = destination;
    const mayNotSend = this.isClosed || source.isStale || source.control(now) !== 'run' || state === 'closed';
    for (const batch of this.batches) {
      if (mayNotSend || (!batch.isProbe && state === 'probing')) batch.close();
      batch.collect(now);
    }
  }

  send(limit: number, now: number): number {
    let sent = 0;
    for (const batch of this.batches) sent += batch.send(limit - sent, now);
    return sent;
  }

  record(now: number, recordFrom: number): void {
    if (this.batches.length === 0) return;
    for (const batch of this.batches) {
      const recording = batch.record(now, recordFrom);
      if (recording) this.context.node.spawn('recording outcomes', recording.finally(this.onChange));
    }
    this.batches = this.batches.filter(({ isEnded }) => !isEnded);
  }

  /** The first queue that there is a purpose in taking from. The others are forgotten until the next poll. */
  private next(now: number): { key: string; work: DueWork; purpose: Purpose } | undefined {
    for (const [key, work] of this.due) {
      const purpose = this.purposeOf(work, now);
      if (purpose) return { key, work, purpose };
      this.due.delete(key);
    }
    return undefined;
  }

  /** How many pushes it may take to send. A source with a rate of its own takes only what it has permits for. */
  private allowance(now: number): number {
    return this.context.source.permits?.available(now, BATCH_SIZE, this.onChange) ?? BATCH_SIZE;
  }

  /** What it would take a batch for now. It takes the next before the one in hand runs out. */
  wish(now: number): Purpose | undefined {
    const purpose = this.isTaking || (now < this.restsUntil && !this.isClosed) ? undefined : this.next(now)?.purpose;
    if (!purpose) return undefined;
    const recording = this.batches.filter(({ unsent, unrecorded }) => unsent + unrecorded === 0).length;
    if (recording >= MAX_BATCHES_RECORDING) return undefined;
    if (purpose === 'sort' || purpose === 'retire') return purpose;
    const allowance = this.allowance(now);
    if (allowance === 0) this.restsUntil = this.context.source.permits?.nextAt(now) ?? 0;
    return this.unsent < Math.min(SIZES[purpose], allowance) ? purpose : undefined;
  }

  /** Takes a batch when its turn comes. */
  requestBatch(now: number): void {
    const { node, source } = this.context;
    this.isTaking = true;
    this.servedAt = now;
    const run = (isOutranked: boolean): Promise<void> =>
      this.take(isOutranked).finally(() => {
        this.isTaking = false;
        this.onChange();
      });
    node.scheduler.request(this, { rank: source.rank, run });
  }

  private async take(isOutranked: boolean): Promise<void> {
    const { context } = this;
    const { node, source, destination } = context;
    const takenAt = node.now();
    const next = this.next(takenAt);
    if (!next) return;
    const { key, work, purpose } = next;
    const sends = purpose !== 'sort' && purpose !== 'retire';
    const size = Math.min(SIZES[purpose], isOutranked ? BATCH_SIZE / OLDER_EVERY : Infinity);
    const want = sends ? Math.min(size, this.allowance(takenAt)) : size;
    if (want === 0) return;
    this.due.delete(key);
    if (sends) source.permits?.spend(want);

    const claim = newClaim(work.lane, work.queue);
    const isProbe = purpose === 'probe';
    const sample = isProbe ? { draw: Math.random(), newestFirst: this.fairSamples < NEWEST_PROBES } : undefined;
    const { job, isFairSample, isFlushing } = await node.take(claim, { want, sample, plannedAt: source.plannedAt });
    let toSend = 0;
    if (job) {
      this.fairSamples += Number(isFairSample);
      await guarded(node, claim, job, source, async () => {
        const isCancelled = isFlushing || source.isCancelled;
        const decided = isCancelled
          ? cancelJob(job, takenAt)
          : await decideJob(node, source, destination.route, claim, job);
        const recorder = new Recorder(context, claim, job.note, decided);
        const isUnsorted = work.queue === 'send' && destination.route.account?.serviceOf;
        if (purpose === 'retire') recorder.countOff(decided.pushes, partsOf(work.queue).reason);
        if (purpose === 'sort') recorder.putBack(decided.pushes, isUnsorted ? queueOfService('') : work.queue);
        const pushes = sends ? await recorder.reserve() : [];
        toSend = pushes.length;
        this.batches.push(new Batch(context, recorder, { ...decided, pushes }, { takenAt, isProbe }));
      });
    }
    if (sends) source.permits?.refund(want - toSend, node.now());
  }
}
