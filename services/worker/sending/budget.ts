import type { Platform } from '../../../shared/domain/common/fields.ts';
import { memo } from '../../../shared/domain/common/memo.ts';

/** Sent pushes whose outcome is not yet in Redis. This is the bound on repeats when the process is killed. */
export const MAX_UNRECORDED = 3000;
/** What the busy platforms may use between them. The rest lets a newcomer start. */
const PLATFORMS_PART = 0.9;
/** The same for the busy tubes of one platform. */
const TUBES_PART = 0.95;
/** A trickle of personal pushes claims no equal share. */
const BUSY_FROM_PUSHES = 100;
/** Pushes held in memory with their tokens, past which only each sender's leaders are given more. */
const MAX_HELD = 30_000;

/** A part of the process's limits. Busy parts get equal shares, so a slow one never starves the rest. */
export class Share {
  unrecorded = 0;
  held = 0;
  private busyParts = 0;
  private readonly whole: Share | undefined;
  private readonly usable: number;

  constructor(whole?: Share, usable = 1) {
    this.whole = whole;
    this.usable = usable;
  }

  private get isBusy(): boolean {
    return this.unrecorded + this.held >= BUSY_FROM_PUSHES;
  }

  /** The most unrecorded pushes that it may have now. */
  get limit(): number {
    const { whole } = this;
    if (!whole) return MAX_UNRECORDED;
    const { limit, unrecorded, busyParts } = whole;
    const equalShare = (limit * this.usable) / (busyParts + Number(!this.isBusy));
    return Math.floor(Math.min(equalShare, limit - (unrecorded - this.unrecorded)));
  }

  /** How many more may leave before some are recorded. */
  get room(): number {
    return Math.max(0, this.limit - this.unrecorded);
  }

  get mayHoldMore(): boolean {
    return this.whole?.mayHoldMore ?? this.held < MAX_HELD;
  }

  change(unrecorded: number, held: number): void {
    const wasBusy = this.isBusy;
    this.unrecorded += unrecorded;
    this.held += held;
    if (!this.whole) return;
    this.whole.busyParts += Number(this.isBusy) - Number(wasBusy);
    this.whole.change(unrecorded, held);
  }
}

/** The limits that all the senders of a process share. */
export class Budget {
  private readonly all = new Share();
  private readonly shareOf = memo((_platform: Platform) => new Share(this.all, PLATFORMS_PART));

  newTube(platform: Platform): Share {
    return new Share(this.shareOf(platform), TUBES_PART);
  }
}
