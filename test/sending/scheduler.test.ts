import { expect, test } from 'vitest';
import { PERSONAL } from '../../services/worker/node/order.ts';
import { Scheduler } from '../../services/worker/node/scheduler.ts';

const NEWS = { kind: 'news', since: 1, firedAt: 1 };

test('beside news at full speed, 2,000 that came due take one step at a time, and go on when it has ended', async () => {
  const scheduler = new Scheduler(() => {});
  const started = [];
  const ends = new Map();
  function request(name, rank) {
    const run = (givesWay) => {
      started.push([name, givesWay]);
      return new Promise((resolve) => ends.set(name, resolve));
    };
    scheduler.request(name, { rank, run });
  }
  scheduler.noteFullSpeed(NEWS);
  for (let at = 0; at < 2000; at++) request(at, { kind: 'scheduled', since: 9, firedAt: at });
  for (const name of ['ann', 'bob']) request(name, PERSONAL);
  for (const name of ['scan', 'take']) request(name, NEWS);
  expect(started).toEqual([
    [0, true],
    ['ann', true],
    ['scan', false],
    ['take', false],
  ]);

  for (const name of ['scan', 'take']) ends.get(name)();
  await expect.poll(() => started).toContainEqual([1998, false]);
  for (const end of ends.values()) end();
  ends.set = (_name, resolve) => resolve();
  await expect.poll(() => started.length).toBe(2004);
});
