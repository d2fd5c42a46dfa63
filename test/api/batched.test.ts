import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { batched } from '../../services/api/batched.ts';

/** Two batches are under way and two calls are waiting, each made in a turn of its own. */
async function underLoad() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const batches: { inputs: number[]; fail(): void }[] = [];
  const call = batched(
    (_store, _app, inputs: number[]) =>
      new Promise<never>((_resolve, reject) => batches.push({ inputs, fail: () => reject(new Error('Failed')) })),
  );
  const store = {} as never;
  for (const input of [1, 2, 3, 4]) {
    call(store, 'news', input).catch(() => {});
    await nextTurn();
  }
  const started = () => batches.map(({ inputs }) => inputs);
  expect(started()).toEqual([[1], [2]]);
  return { batches, started };
}

test('calls gather while two batches run, and start as one when either ends, even in failure', async () => {
  const { batches, started } = await underLoad();
  batches[1]?.fail();
  await nextTurn();
  expect(vi.getTimerCount()).toBe(0);
  expect(started()).toEqual([[1], [2], [3, 4]]);
});

test('batches that hang do not hold up later calls', async () => {
  const { started } = await underLoad();
  vi.runAllTimers();
  expect(started()).toEqual([[1], [2], [3, 4]]);
});
