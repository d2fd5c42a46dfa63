// A correction can wait all night for a sleeper, whose device may get another id meanwhile.
import { HOUR_MS } from '../../domain/common/clock.ts';
import type { Platform } from '../../domain/common/fields.ts';
import type { Database } from '../database.ts';
import { keys, type Lane } from '../keys.ts';
import { jobOf, laneAt, placeOf } from '../tubes/jobs.ts';
import { put } from '../tubes/tubes.ts';
import { readSuccessors } from './former-rows.ts';
import { readLoggedMarks } from './logs.ts';

/**
 * Queues the pushes to rows that are gone for the rows that have taken over, unless those have their own. The caller
 * must hold their job, so that the broadcast cannot end meanwhile. Safe to repeat.
 */
export async function passOn(db: Database, lane: Lane, platforms: Platform[], goneIds: number[]): Promise<void> {
  const successors = await readSuccessors(db, placeOf(lane), goneIds);
  const puts = successors
    .filter(({ platform }) => platforms.includes(platform))
    .map(async (successor) => {
      const { id } = successor;
      const theirs = laneAt(successor, lane.name);
      if ((await readLoggedMarks(db, theirs, [id]))(id).label) return;
      const receipt = { key: keys.receipt(theirs, String(id)), keepMs: HOUR_MS };
      await put(db, theirs, [{ jobs: [jobOf([id])], receipt }], 'running-work');
    });
  await Promise.all(puts);
}
