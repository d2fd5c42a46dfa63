import { expect, test } from 'vitest';
import { webSubscription } from '../support/simulator.ts';
import { phones, tokenFor, useStack } from '../support/stack.ts';

const unlimited = (settings) => ({ news: { ...settings, fcm: { ...settings.fcm, ratePerSecond: 1e6 } } });

test('three nodes all scan and send, and every subscriber gets one push', async () => {
  const stack = await useStack({ workers: 3, apps: unlimited, simulator: { acceptAll: true } });
  await stack.register(phones(20_000));
  const status = await stack.finished(await stack.fire());

  expect(status).toMatchObject({ state: 'done', estimated: 20_000, problems: [] });
  expect(status.counts).toMatchObject({ matched: 20_000, sent: 20_000, repeated: 0 });
  expect(status.platforms).toMatchObject({ ios: { sent: 10_000 }, android: { sent: 10_000 } });
  expect(status.timeline.reduce((sum, { count }) => sum + count, 0)).toBe(20_000);
  expect(stack.simulator.stats()).toMatchObject({ unique: 20_000, duplicates: 0 });
  const nodes = async () => (await stack.call('GET', '/v1/nodes')).body.nodes;
  const reported = async () => (await nodes()).reduce((sum, { sent }) => sum + sent, 0);
  // Nodes learn of each other by heartbeat, and one short broadcast may be over before the last has a turn.
  for (let fired = 1; ; fired++) {
    await expect.poll(reported).toBe(fired * 20_000);
    const idle = (await nodes()).filter(({ scanned, sent }) => scanned === 0 || sent === 0);
    if (idle.length === 0) break;
    expect(fired, 'a node has had no turn').toBeLessThan(10);
    await stack.finished(await stack.fire());
  }
  expect(await nodes()).toHaveLength(3);
});

test('one broadcast reaches all four platforms', async () => {
  const stack = await useStack();
  const others = [0, 1, 2].flatMap((index) => [
    { platform: 'web', ...webSubscription(stack.simulator.url, `reader${index}`) },
    { platform: 'huawei', token: tokenFor('huawei', index) },
  ]);
  await stack.register([...phones(6), ...others, { platform: 'huawei', token: tokenFor('huawei', 9, 'dead0000') }]);
  const status = await stack.finished(await stack.fire());

  expect(stack.simulator.stats()).toMatchObject({ apns: 3, fcm: 3, web: 3, huawei: 3, duplicates: 0 });
  expect(status.counts).toMatchObject({ matched: 13, sent: 12, invalid: 1 });
});

test('a broadcast to nobody ends done', async () => {
  const stack = await useStack();
  expect(await stack.finished(await stack.fire())).toMatchObject({ state: 'done', counts: { matched: 0 } });
});

test('a platform without credentials is left out, and the status says so', async () => {
  const stack = await useStack({ apps: ({ apns }) => ({ news: { apns } }) });
  await stack.register(phones(10));
  const status = await stack.finished(await stack.fire());

  expect(status.counts).toMatchObject({ matched: 5, sent: 5 });
  expect(status.problems).toEqual([expect.stringMatching(/android .*apps\.news\.fcm/)]);
});

test('the same idempotency key makes one broadcast, however many requests race', async () => {
  const stack = await useStack();
  await stack.register(phones(10));
  const post = (body) => stack.call('POST', 'broadcasts', body, { 'idempotency-key': 'story-42' });
  const message = { title: 'Once', data: { a: 1, b: 2 } };
  const replies = await Promise.all(Array.from({ length: 8 }, () => post({ audience: 'all', message })));
  const ids = new Set(replies.map(({ body }) => body.id));
  expect(ids.size).toBe(1);
  await stack.finished(replies[0].body.id);

  const reordered = await post({ message: { data: { b: 2, a: 1 }, title: 'Once' }, audience: 'all' });
  expect(reordered).toMatchObject({ status: 202, body: { id: replies[0].body.id, state: 'done' } });
  expect((await post({ audience: 'all', message: { title: 'Twice' } })).status).toBe(422);
  expect(stack.simulator.stats()).toMatchObject({ unique: 10, duplicates: 0 });
});

test('dead tokens are retired and passing faults are retried', async () => {
  const stack = await useStack();
  const special = ['ios', 'android'].flatMap((platform) =>
    ['dead0000', 'bad00000', '0429beef', '0503beef'].map((prefix) => ({
      platform,
      token: tokenFor(platform, 1, prefix),
    })),
  );
  await stack.register([...special, ...phones(40)]);
  const status = await stack.finished(await stack.fire());

  expect(status.counts).toMatchObject({ matched: 48, sent: 44, invalid: 4, failed: 0 });
  expect(status.reasons.map(({ reason }) => reason).sort()).toEqual([
    'BadDeviceToken',
    'SENDER_ID_MISMATCH',
    'UNREGISTERED',
    'Unregistered',
  ]);
  expect((await stack.finished(await stack.fire())).counts).toMatchObject({ matched: 44, sent: 44 });
  expect((await stack.call('PUT', 'subscribers', special[0])).body.active).toBe(true);
});

test('a stopped worker hands on its work with nothing lost or repeated', async () => {
  const stack = await useStack({ apps: unlimited, simulator: { acceptAll: true, latencyMs: 30 } });
  await stack.register(phones(12_000));
  const id = await stack.fire({ ratePerSecond: 6000 });
  await stack.until(id, ({ counts }) => counts.sent > 0);
  await stack.workers[0].stop();
  const between = await stack.status(id);
  expect(between.counts.sent).toBe(stack.simulator.stats().unique);
  expect(between.problems).toEqual([expect.stringMatching(/No worker/)]);

  await stack.addWorker();
  expect((await stack.finished(id)).counts).toMatchObject({ sent: 12_000, repeated: 0 });
  expect(stack.simulator.stats()).toMatchObject({ unique: 12_000, duplicates: 0 });
});
