import { setTimeout as sleep } from 'node:timers/promises';

const AT_ONCE = 16;

export async function inParallel<Item>(items: Item[], work: (item: Item) => Promise<unknown>) {
  const queue = items.values();
  const lane = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
}

/** Starts `work` at each interval, whether or not the last has ended, until `signal`. Then it waits for all. */
export async function every(intervalMs: number, signal: AbortSignal, work: (turn: number) => Promise<unknown>) {
  const started: Promise<unknown>[] = [];
  const errors: unknown[] = [];
  for (; !signal.aborted; await sleep(intervalMs))
    started.push(work(started.length).catch((error) => errors.push(error)));
  await Promise.all(started);
  if (errors.length > 0) throw errors[0];
}

/** Tries until `isDone` or the time is up, and gives the last result. */
export async function poll<Result>(
  limitMs: number,
  attempt: () => Promise<Result>,
  isDone: (result: Result) => unknown,
) {
  for (const deadline = Date.now() + limitMs; ; await sleep(500)) {
    const isLast = Date.now() > deadline;
    const result = await attempt();
    if (isLast || isDone(result)) return result;
  }
}
