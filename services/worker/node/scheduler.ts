// Shares the process among sources. A step is one piece of work with Redis: a scan, a take, or a coordinator's move.
import { compareRanks, givesWay, type Rank, Turns } from './order.ts';

/** Each step holds some pages of rows, so this also bounds their memory. */
const MAX_STEPS_AT_ONCE = 8;
/** A step that waits for a shard that is away gives up its place after this long. */
const STUCK_MS = 250;
/** A broadcast loses the lead once so many checks have found it with no step running. A stall counts as only one. */
const LEAD_CHECKS = 4;
const LEAD_CHECK_MS = 20;

interface Step {
  rank: Rank;
  /** `givesWay` says that it runs beside a broadcast that comes first, so it should do little. */
  run(givesWay: boolean): Promise<unknown>;
}

/** The steps that give way form two lines, so that personal pushes never wait for a backlog. */
type Line = 'personal' | 'broadcasts';

/** How many times as long as the process was busy during a line's step it then rests. */
const REST_FACTORS: Record<Line, number> = { personal: 1, broadcasts: 3 };

export class Scheduler {
  private readonly spawn: (step: Promise<unknown>) => void;
  /** In order of arrival. */
  private readonly waiting = new Map<unknown, Step & { key: unknown }>();
  private readonly turns = new Turns<Step & { key: unknown }>();
  /** The lines that have a step running, or rest after one. */
  private readonly busyLines = new Set<Line>();
  /** The first in order of the broadcasts that are going at full speed. */
  private leader: { rank: Rank; checksLeft: number } | undefined;
  private readonly running = new Set<Step>();

  constructor(spawn: (step: Promise<unknown>) => void) {
    this.spawn = spawn;
  }

  /** A step replaces one that still waits under the same key. */
  request(key: unknown, step: Step): void {
    const isNew = !this.waiting.has(key);
    this.waiting.set(key, { ...step, key });
    if (isNew) this.startSteps();
  }

  get isSending(): boolean {
    return this.leader !== undefined;
  }

  /** Notes that a broadcast is going at full speed just now. The steps that give way to it then run one at a time. */
  noteFullSpeed(rank: Rank): void {
    if (!this.leader) setTimeout(this.checkLead, LEAD_CHECK_MS);
    if (compareRanks(rank, this.leader?.rank ?? rank) <= 0) this.leader = { rank, checksLeft: LEAD_CHECKS };
  }

  private readonly checkLead = (): void => {
    const { leader } = this;
    if (!leader) return;
    if (![...this.running].some(({ rank }) => compareRanks(rank, leader.rank) === 0)) leader.checksLeft--;
    if (leader.checksLeft > 0) return void setTimeout(this.checkLead, LEAD_CHECK_MS);
    this.leader = undefined;
    this.startSteps();
  };

  private startSteps(): void {
    while (this.running.size < MAX_STEPS_AT_ONCE && this.waiting.size > 0) {
      const { leader } = this;
      const lineOf = ({ rank }: Step): Line | undefined => {
        if (!leader || !givesWay(rank, leader.rank)) return undefined;
        return rank.kind === 'personal' ? 'personal' : 'broadcasts';
      };
      const mayStart = (step: Step): boolean => {
        const line = lineOf(step);
        return !line || !this.busyLines.has(line);
      };
      const step = this.turns.next([...this.waiting.values()].filter(mayStart));
      if (!step) return;
      this.waiting.delete(step.key);
      this.start(step, lineOf(step));
    }
  }

  private start(step: Step, line: Line | undefined): void {
    this.running.add(step);
    if (line) this.busyLines.add(line);
    const start = performance.eventLoopUtilization();
    const leave = (): void => {
      if (!this.running.delete(step)) return;
      clearTimeout(timer);
      if (line) this.rest(line, performance.eventLoopUtilization(start).active);
      this.startSteps();
    };
    const timer = setTimeout(leave, STUCK_MS);
    this.spawn(step.run(line !== undefined).finally(leave));
  }

  /** Only busy time counts, so a process that is waiting for a quota or a provider loses little. */
  private rest(line: Line, busyMs: number): void {
    setTimeout(() => {
      this.busyLines.delete(line);
      this.startSteps();
    }, busyMs * REST_FACTORS[line]);
  }
}
