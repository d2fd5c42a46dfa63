// Format 2 kept the timers of each kind under a name and in a spelling of their own.
import type { Database } from '../../database.ts';
import { controlKey, keys } from '../../keys.ts';
import { type TimerKind, timerMember } from '../../nodes/timers.ts';
import { numberPairs, Transaction } from '../../redis/transaction.ts';
import type { MigrationStep } from '../step.ts';

const TIMERS_PER_STEP = 1000;

async function convert({ redis }: Database, kind: TimerKind, oldKey: string, separator: string): Promise<void> {
  const readSome = (): Promise<string[]> => redis.zrange(oldKey, 0, TIMERS_PER_STEP - 1, 'WITHSCORES');
  for (let found = await readSome(); found.length > 0; found = await readSome()) {
    const step = new Transaction();
    for (const [member, dueAt] of numberPairs(found)) {
      const [app = '', id = ''] = member.split(separator);
      // A live event's time could be `inf`. An early look does no harm.
      step.add('ZADD', keys.timers(kind), 'LT', dueAt || 0, timerMember({ app, id })).add('ZREM', oldKey, member);
    }
    await step.commit(redis, 'running-work');
  }
}

export const timers: MigrationStep = {
  name: 'timers',
  async run(db) {
    await convert(db, 'broadcast', controlKey('coordinators'), ' ');
    await convert(db, 'schedule', controlKey('schedule-agenda'), '/');
    await convert(db, 'live', controlKey('live-agenda'), ' ');
  },
};
