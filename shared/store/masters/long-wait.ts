// An upgrade or a restore has no caller to repeat it, so it waits for the replicas for as long as that takes.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../database.ts';
import { Masters } from './masters.ts';
import { hashTags, readDoubtMs } from './record.ts';

/** A silent replica is waited for during a minute. */
const GIVE_UP_MS = 90_000;
const RETRY_MS = 250;

/** As `beginChange`, for all tags. The wait fails only if a master changes, or the replicas never catch up. */
export async function beginLongChange(
  db: Pick<Database, 'redis' | 'shards' | 'beginChange'>,
): Promise<() => Promise<boolean>> {
  const doubtMs = await readDoubtMs(db);
  const confirm = db.beginChange();
  return async () => {
    const deadline = performance.now() + GIVE_UP_MS;
    while (!(await confirm())) {
      if (performance.now() > deadline || (await readDoubtMs(db)) !== doubtMs) return false;
      await sleep(RETRY_MS);
    }
    return true;
  };
}

/** For a command that has opened no store: whether the replicas come to have all that their masters have now. */
export async function untilReplicated({ redis, shards }: Pick<Database, 'redis' | 'shards'>): Promise<boolean> {
  const masters = new Masters(redis, hashTags({ shards }));
  try {
    let isJoining = false;
    await masters.start(async (stamps) => {
      isJoining = stamps.some(([, stamp]) => stamp.isJoining);
    });
    // A new Redis's replica can be promoted a second before its master starts to send it writes.
    const deadline = performance.now() + GIVE_UP_MS;
    while (isJoining && performance.now() < deadline) await sleep(RETRY_MS);
    const confirm = await beginLongChange({ redis, shards, beginChange: masters.beginChange });
    return await confirm();
  } finally {
    masters.close();
  }
}
