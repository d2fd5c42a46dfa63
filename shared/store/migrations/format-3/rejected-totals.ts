// In format 2 a token that was rejected under a wrong set-up was in no total by zone, locale, version or topic.
import type { Platform } from '../../../domain/common/fields.ts';
import { Profile } from '../../../domain/packed/rows.ts';
import { isRejected } from '../../../domain/readers/record.ts';
import { keys } from '../../keys.ts';
import type { Connection } from '../../redis/connect.ts';
import { pipelined } from '../../redis/pipelined.ts';
import { scanKeys } from '../../redis/scan.ts';
import { Transaction } from '../../redis/transaction.ts';
import { TotalsChange } from '../../subscribers/totals.ts';
import type { MigrationStep } from '../step.ts';

const PAGE = /^salvo:\{(\d+)\}:([^:]+):(\w+):profiles:\d+$/;

interface Count {
  app: string;
  shard: number;
  platform: Platform;
  totals: TotalsChange;
}

/** Undefined for a place that has no rejected token, whose pages need not be read. */
async function countFor(redis: Connection, place: string): Promise<Count | undefined> {
  const [shard, app, platform] = place.split(' ') as [string, string, Platform];
  const states = await redis.zrange(keys.totals(app, Number(shard), 'states'), 0, '-1');
  const hasRejected = states
    .map((value) => value.split(' '))
    .some(([on, state = '']) => on === platform && isRejected(state));
  return hasRejected ? { app, shard: Number(shard), platform, totals: new TotalsChange() } : undefined;
}

/** It writes only at its end, and whole sums, so after a cut it starts over. */
export const rejectedTotals: MigrationStep = {
  name: 'totals of rejected tokens',
  async run({ redis }) {
    const counts = new Map<string, Count | undefined>();
    const read = new Set<string>();
    for await (const batch of scanKeys(redis, 'salvo:*:profiles:*')) {
      const pages: [string, Count][] = [];
      for (const key of batch.keys) {
        const place = PAGE.exec(key)?.slice(1).join(' ');
        if (!place || read.has(key)) continue;
        if (!counts.has(place)) counts.set(place, await countFor(redis, place));
        const count = counts.get(place);
        if (!count) continue;
        read.add(key);
        pages.push([key, count]);
      }
      const rows = await pipelined<string[]>(
        redis,
        pages.map(([key]) => ['hvals', key]),
      );
      for (const [position, [, { platform, totals }]] of pages.entries()) {
        for (const row of rows[position] ?? []) {
          const profile = new Profile(row);
          if (isRejected(profile.state)) totals.count(platform, profile, 1);
        }
      }
    }
    for (const count of counts.values()) {
      await count?.totals.addDetailsTo(new Transaction(), count.app, count.shard, true).commit(redis, 'running-work');
    }
  },
};
