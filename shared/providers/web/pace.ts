import type { Outcome } from '../provider.ts';
import { RETRY_AFTER_MS } from '../requests/reply.ts';

/** Encryption allows a core some thousands a second, so this covers a round trip of about 100 ms. */
export const MAX_WINDOW = 512;
/** A longer wait may have been meant for one subscription. One push each minute finds out. */
const LONGEST_PAUSE_MS = 60_000;

/**
 * How many requests a push service may have open. Its "too many" does not say whether one browser or the whole site
 * is meant. So each halves the window, and each other answer widens it by one: a few cost little, and a run pauses
 * the service.
 */
export class Pace {
  private size = MAX_WINDOW;
  private pause: NodeJS.Timeout | undefined;
  private readonly onResume: () => void;

  constructor(onResume: () => void) {
    this.onResume = onResume;
  }

  get window(): number {
    return this.pause ? 0 : this.size;
  }

  /** Takes each outcome, and returns it as it stands in the light of those before it. */
  observe(outcome: Outcome): Outcome {
    if (outcome.kind !== 'retry' || !outcome.perDevice) {
      this.size = Math.min(this.size + 1, MAX_WINDOW);
      return outcome;
    }
    if (this.size > 1) {
      this.size >>= 1;
      return outcome;
    }
    const afterMs = Math.min(Math.max(outcome.afterMs, RETRY_AFTER_MS), LONGEST_PAUSE_MS);
    this.pause ??= setTimeout(() => {
      this.pause = undefined;
      this.onResume();
    }, afterMs);
    return { kind: 'throttled', reason: outcome.reason, afterMs, problem: outcome.problem };
  }

  close(): void {
    clearTimeout(this.pause);
  }
}
