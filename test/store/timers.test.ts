import { expect, test } from 'vitest';
import { WorkerNode } from '../../services/worker/node/node.ts';
import { runTimer } from '../../services/worker/timers.ts';
import { HOUR_MS } from '../../shared/domain/common/clock.ts';
import {
  leaseTimer,
  readDueTimers,
  releaseTimer,
  stageWake,
  TIMER_LEASE_MS,
  wakeTimer,
} from '../../shared/store/nodes/timers.ts';
import { Transaction } from '../../shared/store/redis/transaction.ts';
import { useStack } from '../support/stack.ts';

const TIMER = { kind: 'schedule', app: 'news', id: 'morning' } as const;

async function useTimer() {
  const stack = await useStack({ workers: 0 });
  const { store } = stack;
  const due = (aheadMs = 0) => readDueTimers(store, store.clock.now() + aheadMs);
  await wakeTimer(store, TIMER);
  const [timer] = await due();
  return { ...stack, due, timer, node: new WorkerNode(store, stack.config, stack.log) };
}

test('one worker holds a timer until its lease lapses, and then cannot move it any more', async () => {
  const { store, moveClock, due, timer } = await useTimer();
  const first = await leaseTimer(store, timer);
  expect(await leaseTimer(store, timer)).toBeUndefined();
  moveClock(TIMER_LEASE_MS + 1);
  const second = await leaseTimer(store, timer);
  expect(await releaseTimer(store, timer, first, Infinity)).toBe(false);
  expect(await releaseTimer(store, timer, second, Infinity)).toBe(true);
  expect(await due(HOUR_MS)).toEqual([]);
});

test('a look that outlasts its first lease keeps the timer', async () => {
  const { store, node, moveClock, due, timer } = await useTimer();
  const nextAt = Math.ceil(store.clock.now() + HOUR_MS);
  const next = await runTimer(node, timer, async () => {
    const [{ dueAt: firstEnd }] = await due(HOUR_MS);
    moveClock(2 * TIMER_LEASE_MS);
    await expect.poll(async () => (await due(HOUR_MS))[0].dueAt).toBeGreaterThan(firstEnd + TIMER_LEASE_MS);
    return nextAt;
  });
  expect([next, ...(await due(2 * HOUR_MS))]).toEqual(Array(2).fill({ ...TIMER, dueAt: nextAt }));
});

test('a change during a look is looked at, whatever time that look gives', async () => {
  const { store, node, due, timer } = await useTimer();
  expect(await runTimer(node, timer, () => wakeTimer(store, TIMER).then(() => Infinity))).toBeUndefined();
  expect(await due()).toMatchObject([TIMER]);
});

test('thousands of due broadcasts hide neither a new one, nor a live event or a schedule in their midst', async () => {
  const { store, due } = await useTimer();
  const now = store.clock.now();
  const step = new Transaction();
  for (let age = 1; age <= 2000; age++)
    stageWake(step, { kind: 'broadcast', app: 'news', id: `old-${age}` }, now - age);
  stageWake(step, { kind: 'live', app: 'news', id: 'match' }, now - 1000);
  stageWake(step, TIMER, now - 1000);
  await stageWake(step, { kind: 'broadcast', app: 'news', id: 'new' }, now).commit(store.redis, 'new-work');
  const ids = (await due()).map(({ id }) => id);
  expect(ids).toEqual(expect.arrayContaining(['new', 'match', 'morning', 'old-2000']));
  expect(ids.length).toBeLessThan(100);
});
