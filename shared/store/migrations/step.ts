import type { Logger } from 'pino';
import type { Database } from '../database.ts';

/** What a step works with. No other node reads or writes while it runs. */
export interface Migration extends Database {
  log: Logger;
  /** When the upgrade began. It is the same after a cut. */
  startedAt: number;
  /** Waits until no failover can lose what has been written. Call it between the new and the old, if their tags differ. */
  confirm(): Promise<void>;
  /**
   * Visits the keys that match a glob, a batch at a time, and after a cut goes on from the last finished batch.
   * A batch's keys may have different hash tags. A key may be visited twice, and so may one that the step wrote.
   */
  walk(pattern: string, visit: (keys: string[]) => Promise<unknown>): Promise<void>;
}

/**
 * One change to what is stored. It may be cut off after any write and run again, so it must tell converted data from
 * old data, and write the new before it removes the old, or do both in one transaction. It also meets data that today's
 * code has just written, for the steps from format 1 or for a restore of an old backup.
 */
export interface MigrationStep {
  /** Shown in the log, and stored once the step is done, so no two steps of any format may share it. */
  name: string;
  run(migration: Migration): Promise<void>;
}
