import { expect } from 'vitest';
import { IDLE_LOOK_MS } from '../../services/worker/coordinator.ts';
import { sweepStrayLanes } from '../../shared/store/broadcasts/stray-lanes.ts';
import { markSlot } from '../support/rewind.ts';
import { type StackOptions, tokenFor, useStack } from '../support/stack.ts';

export const READERS = 40;
/** Slow enough for a worker to be stopped in the middle. */
export const NEWS = { audience: 'all', message: { title: 'Hello' }, ratePerSecond: 100 };

export const eventually = <Value>(read: () => Value) => expect.poll(read, { timeout: 30_000, interval: 10 });

/** A stack whose worker runs only when told to, so that it is known exactly which pushes left in a gap. */
export async function useRewinds(options: StackOptions = {}) {
  const stack = await useStack({ workers: 0, ...options });
  const { store, simulator } = stack;
  const tokens = Array.from({ length: READERS }, (_unused, index) => tokenFor('ios', index));
  await stack.register(tokens.map((token) => ({ platform: 'ios', token })));
  const arrived = () => simulator.arrivals().length;

  async function workUntil(isDone: () => unknown) {
    const worker = await stack.addWorker();
    await eventually(isDone).toBeTruthy();
    await worker.stop();
  }

  /** The keys of lanes that would stay for good. */
  async function strays() {
    await sweepStrayLanes(store);
    const found = (await store.redis.keys('salvo:*')).filter((key) => /:lane:(?!standing)|:lanes$|:agenda$/.test(key));
    const lifetimes = await Promise.all(found.map((key) => store.redis.pttl(key)));
    return found.filter((_key, at) => lifetimes[at] === -1);
  }

  return {
    ...stack,
    tokens,
    arrived,
    workUntil,
    strays,
    mark: (tag: 'control' | number) => markSlot(store.redis, tag),
    async fireWithKey(key: string, body: object = NEWS): Promise<string> {
      const reply = await stack.call('POST', 'broadcasts', body, { 'idempotency-key': key });
      expect(reply, JSON.stringify(reply.body)).toMatchObject({ status: 202 });
      return reply.body.id;
    },
    /** Works until all has ended and nothing is left over. The clock passes any coordinator's lease first. */
    async settle() {
      stack.moveClock(6000);
      const isIdle = async () =>
        (await store.redis.zcount('salvo:{control}:timers:broadcast', 0, store.clock.now() + IDLE_LOOK_MS)) === 0;
      await workUntil(async () => (await isIdle()) && (await strays()).length === 0);
    },
  };
}
