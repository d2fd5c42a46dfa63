// An urgent broadcast beside many others that are slow, held, or all due at once.
import { setTimeout as sleep } from 'node:timers/promises';
import type { AppClient, BroadcastInput } from '../../../shared/client/index.ts';
import { phone } from '../rig/audience.ts';
import type { Bench } from '../rig/bench.ts';
import { medianOf, until } from '../rig/timing.ts';

const URGENT = 20_000;
/** Each of the broadcasts that come due together reaches so many. */
const SCHEDULED_READERS = 100;
const AT_ONCE = 50;

export async function isolation({ salvo, receiver, report, fire, deadline, options }: Bench) {
  const { load, client, cpu } = await salvo();
  const [urgent, other, held] = ['urgent', 'other', 'held'].map((name) => client.app(name));
  const topicsAt = (index: number) => (index <= SCHEDULED_READERS ? ['all', 'some'] : ['all']);
  // The receiver keeps only totals, so the urgent broadcast begins with a token that it counts as rejected.
  const marker = phone(0, 'dead0000');
  await load('urgent', URGENT + 1, (index) => (index ? { ...phone(index), topics: topicsAt(index) } : marker));
  await load('other', URGENT, phone);
  await load('held', URGENT, (index) => phone(index, 'bad00000'));

  /** `sign` is the receiver's count that only the urgent broadcast raises. */
  async function fireUrgent(sign: 'rejected' | 'accepted' = 'rejected') {
    await urgent.register(marker);
    const before = (await receiver.stats())[sign];
    const startedAt = performance.now();
    const { id } = await fire(urgent);
    await until('the first push', async () => (await receiver.stats())[sign] > before);
    const firstMs = performance.now() - startedAt;
    const { createdAt, finishedAt } = await urgent.finished(id, deadline());
    return { firstMs, allMs: Date.parse(finishedAt as string) - Date.parse(createdAt) };
  }
  const typical = (sign?: 'accepted') =>
    medianOf(
      options.rounds,
      () => fireUrgent(sign),
      ({ allMs }) => allMs,
    );

  async function fireMany(app: AppClient, count: number, request: Partial<BroadcastInput>) {
    const ids: string[] = [];
    while (ids.length < count) {
      const length = Math.min(AT_ONCE, count - ids.length);
      ids.push(...(await Promise.all(Array.from({ length }, async () => (await fire(app, request)).id))));
    }
    return ids;
  }

  await typical();
  const alone = await typical();
  report.figure(`${URGENT} pushes alone`, alone.allMs, 'ms');
  function compare(name: string, { firstMs, allMs }: typeof alone, base = alone) {
    report.figure(`Beside ${name}: the first push`, firstMs, 'ms', { atMost: 200 });
    report.figure('    and all, against alone', allMs / base.allMs, '×', { atMost: 1.3 });
  }

  for (const [name, app, request, sign] of [
    ['100 slow ones of another app', other, { ratePerSecond: 20 }],
    ['100 slow ones of its own app', urgent, { audience: { topics: ['all'] }, ratePerSecond: 20 }],
    ['100 held ones', held, {}, 'accepted'],
  ] as [string, AppClient, Partial<BroadcastInput>, 'accepted'?][]) {
    const ids = await fireMany(app, 100, request);
    for (const id of ids) await until('the scans', async () => (await app.status(id)).counts.matched >= URGENT, 50);
    compare(name, await typical(sign));
    await Promise.all(ids.map((id) => app.cancel(id)));
    for (const id of ids) await app.finished(id, deadline());
  }

  /** Gives the CPU for each, and with `isContested` how an urgent broadcast fares just after they come due. */
  async function comeDue(count: number, isContested = false) {
    const { accepted } = await receiver.stats();
    const dueAt = Date.now() + 1000 + count * 4;
    const ids = await fireMany(urgent, count, {
      audience: { topics: ['some'] },
      sendAt: new Date(dueAt).toISOString(),
    });
    await sleep(dueAt - Date.now());
    const before = cpu().all;
    const beside = isContested ? await sleep(50).then(() => fireUrgent()) : alone;
    const expected = accepted + count * SCHEDULED_READERS + (isContested ? URGENT : 0);
    await until('the scheduled ones', async () => (await receiver.stats()).accepted >= expected, 50);
    const result = { beside, cost: (cpu().all - before) / count, lastMs: Date.now() - dueAt };
    for (const id of ids) await urgent.finished(id, deadline());
    return result;
  }

  const few = await comeDue(200);
  report.figure('200 that came due at once: the last push', few.lastMs, 'ms');
  // Each round is held against a broadcast alone just before it.
  const many = await medianOf(
    options.rounds,
    async () => ({ base: await typical(), ...(await comeDue(2000, true)) }),
    ({ beside, base }) => beside.allMs / base.allMs,
  );
  compare('2,000 that just came due', many.beside, many.base);
  report.figure('2000 that came due at once: the last push', many.lastMs, 'ms');
  report.figure('CPU for each of 2,000, against each of 200', many.cost / few.cost, '×', { atMost: 1.3 });
}
