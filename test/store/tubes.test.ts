import { pino } from 'pino';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { countsOf } from '../../shared/domain/packed/ledger.ts';
import { keys } from '../../shared/store/keys.ts';
import { openStore, type Store } from '../../shared/store/store.ts';
import { readAgenda } from '../../shared/store/tubes/agenda.ts';
import { chainJob } from '../../shared/store/tubes/chains.ts';
import { itemsOf, jobOf } from '../../shared/store/tubes/jobs.ts';
import { driveLanes } from '../../shared/store/tubes/lanes.ts';
import { readLedger } from '../../shared/store/tubes/ledgers.ts';
import { reservePermits, slowDown } from '../../shared/store/tubes/rates.ts';
import { BACKLOG, kick, LEASE_MS, newClaim, put, settle, take } from '../../shared/store/tubes/tubes.ts';
import { startRedis } from '../support/redis.ts';
import { fc } from '../support/seed.ts';

let redis: Awaited<ReturnType<typeof startRedis>>;
let store: Store;
let now = Date.UTC(2027, 0, 1);
let db: Parameters<typeof put>[0];
let lanes = 0;

beforeAll(async () => {
  redis = await startRedis();
  store = await openStore({ url: redis.url, log: pino({ level: 'silent' }) });
  db = { ...store, clock: { now: () => now } };
});

afterAll(async () => {
  store.close();
  await redis.stop();
});

const newLane = () => ({ app: `app${++lanes}`, tube: 'ios', shard: 0, name: 'lane' });
const taker = (node = 'a') => ({ node, want: 6, adopts: true });

test('whatever the order of takes, touches, releases, lapses and repeated calls, each push ends once', async () => {
  const step = fc.record({
    verb: fc.constantFrom('put', 'take', 'take', 'touch', 'ack', 'release', 'defer', 'bury', 'kick', 'lapse'),
    number: fc.nat(5),
    repeat: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 40, size: 'max' }), async (steps) => {
      const lane = newLane();
      const held = [];
      const ended: number[] = [];
      let total = 0;

      async function run({ verb, number, repeat }) {
        const twice = async (call) => ({ first: await call(), second: repeat ? await call() : undefined });
        if (verb === 'lapse') now += LEASE_MS + 1;
        if (verb === 'kick') await kick(db, lane);
        if (verb === 'put') {
          const job = jobOf(Array.from({ length: number + 1 }, () => total++));
          await twice(() =>
            put(
              db,
              lane,
              [{ jobs: [job], receipt: { key: keys.receipt(lane, `${total}`), keepMs: 60_000 } }],
              'new-work',
            ),
          );
        }
        if (verb === 'take') {
          const claim = newClaim(lane, 'send');
          const { first, second } = await twice(() => take(db, claim, taker()));
          if (second) expect(second.job).toEqual(first.job);
          if (first.job) held.push({ claim, ids: itemsOf(first.job) });
        }
        const holder =
          ['touch', 'ack', 'release', 'defer', 'bury'].includes(verb) && held.splice(number % held.length, 1)[0];
        if (!holder) return;
        const done = verb === 'ack' ? holder.ids : holder.ids.slice(0, Math.min(number, holder.ids.length - 1));
        const rest = holder.ids.slice(done.length);
        const job = {
          ...jobOf(rest, '', verb === 'defer' ? 'deferred:1' : 'pending'),
          faults: verb === 'bury' ? 5 : 0,
        };
        const kept = verb === 'touch' ? { job, lease: `${holder.claim.lease}+` } : undefined;
        const puts =
          kept || rest.length === 0
            ? []
            : [{ queue: 'send', job, dueAt: now + number * 4000, buried: verb === 'bury' } as const];
        const { first, second } = await twice(() =>
          settle(db, holder.claim, { counts: { sent: done.length }, puts, kept }),
        );
        if (second && kept) expect(second).toBe(first);
        if (first !== 'lost') ended.push(...done);
        if (first === 'held') held.push({ claim: { ...holder.claim, lease: kept.lease }, ids: rest });
      }

      for (const next of steps) {
        await run(next);
        const { matched, sent, pending, deferred } = countsOf(await readLedger(db, lane));
        expect({ matched, sent, waiting: pending + deferred }).toEqual({
          matched: total,
          sent: ended.length,
          waiting: total - ended.length,
        });
      }
      // Every holder dies. The agenda alone must lead another node to all that is left.
      now += 60_000;
      held.length = 0;
      while ((await readAgenda(db, 0, now)).some((work) => work.lane.app === lane.app)) {
        await run({ verb: 'take', number: 0, repeat: false });
        await run({ verb: 'ack', number: 0, repeat: false });
      }
      expect(ended.sort((one, other) => one - other)).toEqual([...Array(total).keys()]);
      expect(await store.redis.exists(keys.jobs(lane), keys.buried(lane))).toBe(0);
    }),
    { numRuns: 60 },
  );
});

async function startChain() {
  const lane = newLane();
  await store.redis.set(keys.lastId({ app: lane.app, platform: 'ios', shard: 0 }), 100_000);
  await driveLanes(db, [lane], { plannedAt: 1 });
  const claim = newClaim(lane, 'scan');
  await take(db, claim, taker());
  const takesStep = async (node) => Boolean((await take(db, newClaim(lane, 'scan'), taker(node))).job);
  return { lane, claim, takesStep };
}

const handOver = { queue: 'scan', job: chainJob({ afterId: 999 }), dueAt: 0, turn: 'b' } as const;

test("a chain's next step is the neighbour's, and anyone's once the neighbour has left it for 100 ms", async () => {
  const prompt = await startChain();
  await settle(db, prompt.claim, { puts: [handOver] });
  expect([await prompt.takesStep('a'), await prompt.takesStep('b')]).toEqual([false, true]);

  const dead = await startChain();
  await settle(db, dead.claim, { puts: [handOver] });
  now += 100;
  expect(await dead.takesStep('a')).toBe(true);
});

test('a chain rests while its pushes are piled up', async () => {
  const { lane, claim, takesStep } = await startChain();
  const pile = { queue: 'send', job: { ...jobOf([1]), size: BACKLOG }, dueAt: 0 } as const;
  await settle(db, claim, { puts: [pile, handOver] });
  now += 1000;
  expect(await takesStep('b')).toBe(false);

  const sending = newClaim(lane, 'send');
  await take(db, sending, { ...taker(), want: BACKLOG });
  await settle(db, sending, { counts: { sent: BACKLOG } });
  expect([await takesStep('a'), await takesStep('b')]).toEqual([false, true]);
});

test('a sealed lane never starts again', async () => {
  const { lane, claim, takesStep } = await startChain();
  expect((await driveLanes(db, [lane], { plannedAt: 1 })).ledgers).toBeUndefined();
  expect(await settle(db, claim, {})).toBe('drained');
  expect((await driveLanes(db, [lane], { plannedAt: 1 })).ledgers).toHaveLength(1);
  expect(await takesStep('a')).toBe(false);
});

/** Sends as fast as the permits allow for a while, and counts. */
async function sendFor(rate, durationMs: number) {
  const end = now + durationMs;
  let sent = 0;
  while (now < end) {
    const { count, from } = await reservePermits(db, rate, 10_000);
    now = Math.max(now, from);
    if (now < end) sent += count;
  }
  return sent;
}

test('a rate holds, with no burst after a stall', async () => {
  const rate = { key: 'steady', ratePerSecond: 1000, rampSeconds: 0 };
  expect(await sendFor(rate, 2000)).toBe(2000);
  now += 10_000;
  expect(await sendFor(rate, 2000)).toBeLessThanOrEqual(2050);
});

test('a quota error halves a rate, which then climbs back', async () => {
  const rate = { key: 'slowed', ratePerSecond: 1000, rampSeconds: 0 };
  await Promise.all([slowDown(db, rate), slowDown(db, rate)]);
  expect(await sendFor(rate, 1000)).toBeCloseTo(510, -2);
  now += 20_000;
  expect(await sendFor(rate, 1000)).toBeGreaterThanOrEqual(1000);
});

test('a ramp rises from nearly nothing, and again after a rest', async () => {
  const rate = { key: 'ramped', ratePerSecond: 1000, rampSeconds: 10 };
  for (let round = 0; round < 2; round++) {
    expect(await sendFor(rate, 2000)).toBeLessThan(300);
    await sendFor(rate, 8000);
    expect(await sendFor(rate, 1000)).toBeGreaterThan(950);
    now += 30_000;
  }
});

test('a job gives its items back in order, and writes runs of ids short', () => {
  const roundTrips = (ids) => expect(itemsOf(jobOf(ids))).toEqual(ids);
  fc.assert(fc.property(fc.array(fc.nat(6), { maxLength: 40, size: 'max' }), (ids) => void roundTrips(ids)));
  expect(jobOf([4, 5, 6, 9, 11, 12])).toMatchObject({ items: '[4,6],9,11,12', size: 6 });
});

test('takes of any size, from the front or from anywhere, hand out each push exactly once', async () => {
  const size = fc.integer({ min: 1, max: 9 });
  const takes = fc.array(fc.record({ want: size, draw: fc.option(fc.nat(99), { nil: undefined }) }), { minLength: 1 });
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.subarray([...Array(30).keys()], { minLength: 1 }), { minLength: 1 }),
      takes,
      async (lists, plan) => {
        const lane = newLane();
        const all = lists.map((ids, at) => ids.map((id) => (at % 3 === 2 ? `request ${at} ${id}` : at * 30 + id)));
        await put(db, lane, [{ jobs: all.map((items) => jobOf(items)) }], 'new-work');
        const taken = [];
        for (let turn = 0; taken.length < all.flat().length; turn++) {
          const { want, draw } = plan[turn % plan.length];
          const sample = draw === undefined ? undefined : { draw: draw / 100, newestFirst: draw % 5 === 0 };
          const { job } = await take(db, newClaim(lane, 'send'), { ...taker(), want, sample });
          const items = itemsOf(job);
          expect([items.length, items.length <= want]).toEqual([job.size, true]);
          if (turn === 0 && sample?.newestFirst) expect(items.at(-1)).toBe(all.flat().at(-1));
          taken.push(...items);
        }
        expect(taken.toSorted()).toEqual(all.flat().toSorted());
      },
    ),
    { numRuns: 40 },
  );
});
