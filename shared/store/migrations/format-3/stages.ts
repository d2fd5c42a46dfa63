// Format 2 had one `phase` for each combination of a broadcast's stage and its holds. It also listed the variants
// that a correction left as they were, where now each reader's text is compared.
import type { Lifecycle } from '../../../domain/broadcasts/lifecycle.ts';
import { stampOf } from '../../broadcasts/broadcasts.ts';
import { keys } from '../../keys.ts';
import { pipelined } from '../../redis/pipelined.ts';
import { Transaction } from '../../redis/transaction.ts';
import type { MigrationStep } from '../step.ts';

/** Any other phase is the stage of the same name. */
const HELD_PHASES: Record<string, Lifecycle> = {
  review: { stage: 'scheduled', holds: ['review'] },
  postponed: { stage: 'scheduled', holds: ['pause'] },
  postponedReview: { stage: 'scheduled', holds: ['pause', 'review'] },
  lateReview: { stage: 'sending', holds: ['review'] },
  paused: { stage: 'sending', holds: ['pause'] },
  pausedReview: { stage: 'sending', holds: ['pause', 'review'] },
};

export const stages: MigrationStep = {
  name: 'stages and holds',
  run: (db) =>
    db.walk(keys.broadcast('*', '*'), async (found) => {
      const records = await pipelined<(string | null)[]>(
        db.redis,
        found.map((key) => ['hmget', key, 'state', 'parts']),
      );
      const step = new Transaction();
      for (const [position, key] of found.entries()) {
        const [{ phase, ...standing }, parts] = (records[position] ?? []).map((text) => JSON.parse(text ?? '{}'));
        const { except, ...audience } = parts.audience ?? {};
        if (except?.variants) {
          const compared = { ...audience, earlier: except.ids, skipsUnchanged: true };
          step.add('HSET', key, 'parts', JSON.stringify({ ...parts, audience: compared }));
        }
        if (phase)
          step.add('HSET', key, 'state', stampOf({ ...standing, ...(HELD_PHASES[phase] ?? { stage: phase }) }));
      }
      await step.commit(db.redis, 'running-work');
    }),
};
