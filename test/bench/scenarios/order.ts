// News behind personal pushes, and what broadcasts cost while they wait.
import { setTimeout as sleep } from 'node:timers/promises';
import type { AppClient, BroadcastInput } from '../../../shared/client/index.ts';
import { HOUR_MS, iso } from '../../../shared/domain/common/clock.ts';
import { MESSAGE, phone } from '../rig/audience.ts';
import type { Bench } from '../rig/bench.ts';
import { timeMs, until } from '../rig/timing.ts';

const DIGESTS = 30_000;
const READERS = 15_000;
const WAITING = 300;
const SETTLE_MS = 3000;

export async function digests({ underQuota, fire, deadline, report }: Bench) {
  await underQuota('news', undefined, async ({ client, load }) => {
    const app = client.app('news');
    await load('news', READERS, (index) => ({ ...phone(2 * index + 1), userId: `u${index}` }));
    const fireNews = () => timeMs(async () => app.finished((await fire(app)).id, deadline()));
    await fireNews();
    const aloneMs = await fireNews();
    await app.pauseApp();
    for (let from = 0; from < DIGESTS; from += 1000) {
      const userIds = Array.from({ length: 1000 }, (_unused, offset) => `u${(from + offset) % READERS}`);
      await app.push({ pushes: userIds.map((userId) => ({ userId, message: MESSAGE })) });
    }
    await app.resumeApp();
    report.figure(`News to ${READERS} under a quota, alone`, aloneMs, 'ms');
    report.figure(`Behind ${DIGESTS} personal pushes, against alone`, (await fireNews()) / aloneMs, '×', {
      atMost: 2.2,
    });
  });
}

export async function waiting({ onOwnSalvo, fire, deadline, report, options }: Bench) {
  await onOwnSalvo('held', {}, async ({ client, load, cpu }) => {
    const app = client.app('held');
    const timeAt = (hours: number) => iso(Date.now() + hours * HOUR_MS).slice(11, 16);
    const asleep = { topics: ['asleep'], timezone: 'UTC', quietHours: { from: timeAt(-1), to: timeAt(2) } };
    await load('held', 2000, (index) => ({ ...phone(index, 'bad00000'), ...(index < 100 && asleep) }));

    async function shareOfCore() {
      await sleep(SETTLE_MS);
      const before = cpu().all;
      const elapsedMs = await timeMs(() => sleep(2000 * options.seconds));
      return (cpu().all - before) / elapsedMs / 10;
    }
    /** Gives the ids once each has come to rest. */
    async function fireMany(count: number, request: Partial<BroadcastInput>, then?: AppClient['pause']) {
      const ids: string[] = [];
      while (ids.length < count) ids.push((await fire(app, request)).id);
      for (const id of ids) {
        await until('the scans', async () => (await app.status(id)).counts.matched > 0, 50);
        await then?.(id);
      }
      return ids;
    }
    async function compare(name: string, base: number, ids: string[]) {
      report.figure(`${WAITING} ${name} add`, (await shareOfCore()) - base, '%', { atMost: 2 });
      await Promise.all(ids.map((id) => app.cancel(id)));
      for (const id of ids) await app.finished(id, deadline());
    }

    const idle = await shareOfCore();
    report.figure('Workers, the API and Redis while idle, of a core', idle, '%');
    await compare('that wait for quiet hours', idle, await fireMany(WAITING, { audience: { topics: ['asleep'] } }));
    await compare('paused ones', idle, await fireMany(WAITING, {}, (id) => app.pause(id)));
    // Probes go at the same pace for one as for many.
    const first = await fireMany(1, {});
    const probing = await shareOfCore();
    report.figure('With one that a wrong set-up holds', probing, '%');
    await compare('such', probing, [...first, ...(await fireMany(WAITING - 1, {}))]);
  });
}
