// Shares the process among sources. A step is one piece of work with Redis: a scan, a take, or a coordinator's move.

/** Each step holds some pages of rows, so this also bounds their memory. */
const MAX_STEPS_AT_ONCE = 8;
/** A step that waits for a shard that is away gives up its place after this long. */
const STUCK_MS = 250;
/** The newest source goes first, except at one turn in so many, so that no other is ever stopped. */
export const OLDER_EVERY = 8;

interface Step {
  rank: number;
  /** `isOutranked` says that a newer source is sending, so the step should do little. */
  run(isOutranked: boolean): Promise<unknown>;
}

export class Scheduler {
  private readonly spawn: (step: Promise<unknown>) => void;
  /** In order of arrival. */
  private readonly waiting = new Map<unknown, Step>();
  /** For each sender that has pushes in hand, the rank of its newest broadcast. */
  private readonly sending = new Map<unknown, number>();
  private running = 0;
  private outranked = 0;
  private turn = 0;

  constructor(spawn: (step: Promise<unknown>) => void) {
    this.spawn = spawn;
  }

  /** A step replaces one that still waits under the same key. */
  request(key: unknown, step: Step): void {
    this.waiting.set(key, step);
    this.admit();
  }

  get isSending(): boolean {
    return this.sending.size > 0;
  }

  noteSending(sender: unknown, rank: number | undefined): void {
    if (rank !== undefined) this.sending.set(sender, rank);
    else if (this.sending.delete(sender)) this.admit();
  }

  /** While a broadcast has pushes in hand, the steps of older ones run one at a time. */
  private admit(): void {
    while (this.running < MAX_STEPS_AT_ONCE && this.waiting.size > 0) {
      const sendingRank = Math.max(...this.sending.values());
      const next = this.choose(this.outranked > 0 ? sendingRank : -Infinity);
      if (!next) return;
      const [key, step] = next;
      this.waiting.delete(key);
      this.start(step, step.rank < sendingRank);
    }
  }

  private choose(lowestRank: number): [unknown, Step] | undefined {
    const isOldestsTurn = this.turn % OLDER_EVERY === 0;
    let chosen: [unknown, Step] | undefined;
    for (const entry of this.waiting) {
      if (entry[1].rank < lowestRank) continue;
      if (isOldestsTurn) return entry;
      if (!chosen || entry[1].rank > chosen[1].rank) chosen = entry;
    }
    return chosen;
  }

  private start(step: Step, isOutranked: boolean): void {
    this.turn++;
    this.running++;
    this.outranked += Number(isOutranked);
    const start = performance.eventLoopUtilization();
    let hasPlace = true;
    const leave = (): void => {
      if (!hasPlace) return;
      hasPlace = false;
      clearTimeout(timer);
      this.running--;
      if (isOutranked) this.rest(performance.eventLoopUtilization(start).active);
      this.admit();
    };
    const timer = setTimeout(leave, STUCK_MS);
    this.spawn(step.run(isOutranked).finally(leave));
  }

  /** The next outranked step waits as long as the process was busy during the last, so an idle process loses little. */
  private rest(busyMs: number): void {
    setTimeout(() => {
      this.outranked--;
      this.admit();
    }, busyMs);
  }
}
