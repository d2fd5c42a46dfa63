import { expect, test } from 'vitest';
import { keys } from '../../shared/store/keys.ts';
import { migrate } from '../../shared/store/migrations/migrate.ts';
import { contentsOf } from '../support/contents.ts';
import { loadDump, useRedisWith } from '../support/dumps.ts';
import { FORMAT_1 } from '../support/format-1.ts';
import { FORMAT_2 } from '../support/format-2.ts';
import { cutAfter, silent, useDatabase } from './upgrading.ts';

test.each([
  [1, FORMAT_1],
  [2, FORMAT_2],
])(
  'an upgrade from format %i that is cut off after any write ends as one that was not',
  { timeout: 300_000 },
  async (_format, dump) => {
    const db = await useDatabase((await useRedisWith(dump)).url, dump);
    const { redis } = db;
    await migrate(db, silent);
    const whole = await contentsOf(redis);
    let writes = 0;
    for (let wasCut = true; wasCut; ) {
      await redis.flushall();
      await loadDump(redis, dump);
      const mend = cutAfter(redis, ++writes);
      await migrate(db, silent).catch((error) => expect(error.message).toBe('cut off'));
      wasCut = mend();
      // As when its lease has lapsed.
      await redis.del(keys.migrationLock);
      await migrate(db, silent);
      expect(await contentsOf(redis), `cut off after ${writes} writes`).toEqual(whole);
    }
    expect(writes).toBeGreaterThan(3);
  },
);
