import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../shared/domain/common/clock.ts';
import { keys } from '../../shared/store/keys.ts';
import { Transaction } from '../../shared/store/redis/transaction.ts';
import { eraseFromEvents } from '../../shared/store/subscribers/erase-events.ts';
import { addToOutbox, drainOutbox } from '../../shared/store/subscribers/outbox.ts';
import { useStack } from '../support/stack.ts';

async function useOutbox() {
  const stack = await useStack({ workers: 0 });
  const { store } = stack;
  async function add(...sequels) {
    const step = new Transaction();
    for (const sequel of sequels) addToOutbox(step, 'news', 0, sequel);
    await step.commit(store.redis, 'new-work');
  }
  /** Gives the entries that were handed out, and the faults. */
  async function drain(follow = (_entry) => {}) {
    const [seen, faults] = [[], []];
    const note = async (entry) => {
      seen.push(entry);
      await follow(entry);
    };
    await drainOutbox(store, 0, note, (_error, fault) => faults.push(fault));
    return { seen, faults };
  }
  return { ...stack, add, drain, left: () => store.redis.keys('*outbox*') };
}

const event = (data) => ({ kind: 'event', type: 'subscriber.signedOut', data });
const batch = (...events) => ({ kind: 'batch', type: 'users.signedOut', data: { events } });
function fail() {
  throw new Error('no');
}

test('entries that throw or cannot be read hold up no others, and are followed once the fault has passed', async () => {
  const { store, add, drain, moveClock, left } = await useOutbox();
  await store.redis.rpush(keys.outbox(0), '{', 'null', '{"kind":"batch"}');
  await add(...Array.from({ length: 600 }, (_unused, number) => event({ number })), event({ isGood: true }));
  const { seen, faults } = await drain(({ data }) => data.isGood || fail());
  expect(seen).toHaveLength(601);
  expect(faults.filter(({ isLast }) => isLast)).toHaveLength(3);

  moveClock(1000);
  expect(new Set((await drain()).seen.map(({ data }) => data.number)).size).toBe(600);
  expect(await left()).toEqual([]);
});

test('an entry that always throws keeps its id, is tried ever more rarely, and is dropped after about a day', async () => {
  const { store, add, drain, moveClock, left } = await useOutbox();
  await add(batch({ id: 1 }), batch({ id: 2 }));
  const [startedAt, tries] = [store.clock.now(), []];
  while ((await left()).length > 0) {
    tries.push(...(await drain(fail)).seen);
    const [, dueAt] = await store.redis.zrange(keys.outboxRetries(0), 0, 0, 'WITHSCORES');
    if (tries.length === 50) expect((await drain(fail)).seen).toEqual([]);
    if (dueAt) moveClock(Number(dueAt) - store.clock.now() + 5);
  }
  expect(tries).toEqual(Array(100).fill({ ...tries[0], data: { events: [{ id: 1 }, { id: 2 }] } }));
  expect(Math.abs(store.clock.now() - startedAt - DAY_MS)).toBeLessThan(2 * HOUR_MS);
});

test('an erasure reaches an entry that has failed, and one that is failing', async () => {
  const { store, add, drain, moveClock } = await useOutbox();
  await add(event({ userId: 'ann' }));
  await drain(fail);
  await add(batch({ userId: 'ann' }));
  await drain(() => eraseFromEvents(store, 'news', 'ann').then(fail));
  moveClock(HOUR_MS);
  const { seen } = await drain();
  expect(seen.map(({ data }) => data)).toEqual([{ events: [{ userId: null }] }, { userId: null }]);
});
