import { once } from 'node:events';
import { constants } from 'node:http2';
import { connect, createServer, Socket } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { SWEEP_MS } from '../../shared/providers/http2/connection.ts';
import { IDLE_MS } from '../../shared/providers/http2/pool.ts';
import { MAX_WINDOW, MIN_WINDOW, Window } from '../../shared/providers/http2/window.ts';
import { useSimulator } from '../support/simulator.ts';
import {
  accept,
  accountsAt,
  addresses,
  certificateAuth,
  notification,
  tally,
  useSender,
  useServer,
} from './harness.ts';
import { selfSigned } from './self-signed.ts';

const tokens = (count, prefix) => addresses('ios', count, '', prefix);
const senderAt = (url, apns) => useSender(accountsAt(url, { apns }).ios);

/** Moves the pool's clock by hand. Sockets and `setImmediate` stay real. */
function useClock() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  onTestFinished(() => vi.useRealTimers());
}

async function until(condition) {
  while (!condition()) await new Promise(setImmediate);
}

/** Relays TCP to `url` until it is frozen. */
async function useRelay(url) {
  const relay = { frozen: false, sockets: [] };
  const server = createServer((near) => {
    const far = connect(Number(new URL(url).port), '127.0.0.1');
    relay.sockets.push(near, far);
    near.on('error', () => {}).on('data', (chunk) => relay.frozen || far.write(chunk));
    far.on('error', () => {}).on('data', (chunk) => relay.frozen || near.write(chunk));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of relay.sockets) socket.destroy();
    server.close();
  });
  return Object.assign(relay, { url: `https://localhost:${server.address().port}` });
}

describe.each(['ios', 'android'])('%s', (platform) => {
  test.each([{ goawayEvery: 70 }, { refuseEvery: 7 }, { firstStreams: 1, streams: 5 }])(
    'nothing is lost or repeated under %o',
    async (faults) => {
      const simulator = await useSimulator({ faults });
      expect(tally(await useSender(accountsAt(simulator.url)[platform]).send(tokens(1000)))).toEqual({ sent: 1000 });
      expect(simulator.stats()).toMatchObject({ unique: 1000, duplicates: 0 });
    },
  );

  test('a dropped connection makes pushes lost, never unsent', async () => {
    const simulator = await useSimulator({ faults: { dropEvery: 150 } });
    const { sent, lost } = tally(await useSender(accountsAt(simulator.url)[platform]).send(tokens(600)));
    expect(lost).toBeGreaterThan(0);
    expect(sent + lost).toBe(600);
    expect(simulator.stats().duplicates).toBe(0);
  });
});

test('follows a stream limit that starts at 1, rises and falls', async () => {
  const limits = new Map([
    [1, 50],
    [200, 3],
  ]);
  const server = await useServer(
    (stream, count) => {
      if (limits.has(count)) stream.session.settings({ maxConcurrentStreams: limits.get(count) });
      accept(stream);
    },
    { settings: { maxConcurrentStreams: 1 } },
  );
  expect(tally(await senderAt(server.url).send(tokens(600)))).toEqual({ sent: 600 });
  expect(server.requests).toHaveLength(600);
});

test('after a GOAWAY with an error, only streams above its last id are sent again', async () => {
  const server = await useServer((stream, count) => {
    if (count === 3) stream.session.goaway(constants.NGHTTP2_ENHANCE_YOUR_CALM, 1);
    if (count > 3) accept(stream);
  });
  const outcomes = await senderAt(server.url).send(tokens(3));
  expect(outcomes.map(({ kind }) => kind)).toEqual(['lost', 'sent', 'sent']);
});

test('an error whose body is cut short is lost, not a set-up fault', async () => {
  const server = await useServer((stream) => {
    stream.respond({ ':status': 410 });
    stream.write('{"reas', () => stream.session.destroy());
  });
  expect(tally(await senderAt(server.url).send(tokens(1)))).toEqual({ lost: 1 });
});

test('opens more connections for large bodies over a slow link with 100 streams each', async () => {
  const simulator = await useSimulator({ acceptAll: true, faults: { latencyMs: 250, streams: 100 } });
  const sender = senderAt(simulator.url);
  expect(tally(await sender.send(tokens(6000), notification({ body: 'x'.repeat(3000) })))).toEqual({ sent: 6000 });
  expect(sender.seen.peakInFlight).toBeGreaterThan(3 * MIN_WINDOW);
});

test('a request that is never answered times out, and the connection lives on', async () => {
  useClock();
  const server = await useServer((stream, count) => count > 1 && accept(stream));
  const sender = senderAt(server.url);
  const hung = sender.send(tokens(1));
  await until(() => server.requests.length === 1);
  let sweeps = 0;
  for (; sender.seen.inFlight > 0; sweeps++) {
    await sender.send(tokens(1, 'bb'));
    vi.advanceTimersByTime(SWEEP_MS);
  }
  expect(await hung).toEqual([{ kind: 'lost', reason: 'Timeout' }]);
  expect(sweeps).toBe(11);
  expect(server.sessions.size).toBe(1);
});

test('a request behind flow control is not timed while answers come', async () => {
  useClock();
  const waiting = [];
  const server = await useServer(accept, { settings: { initialWindowSize: 1000 } });
  const sender = senderAt(server.url);
  await sender.send(tokens(1));
  // A stream that is not read gets no more window.
  const [session] = server.sessions;
  session.once('stream', (stream) => setImmediate(() => waiting.push(stream.pause())));
  const large = sender.send(tokens(1), notification({ body: 'x'.repeat(500_000) }));
  await until(() => waiting.length > 0);
  for (let sweep = 0; sweep < 30; sweep++) {
    await sender.send(tokens(1, 'bb'));
    vi.advanceTimersByTime(SWEEP_MS);
  }
  expect(sender.seen.inFlight).toBe(1);
  waiting[0].resume();
  expect(await large).toEqual([{ kind: 'sent' }]);
});

test('large messages through a small window on a slow wire each arrive once, over more connections', async () => {
  const simulator = await useSimulator({ faults: { window: 65_535, roundTripMs: 200 } });
  const outcomes = await senderAt(simulator.url).send(tokens(700), notification({ body: 'x'.repeat(3000) }));
  expect(tally(outcomes)).toEqual({ sent: 700 });
  expect(simulator.stats()).toMatchObject({ unique: 700, duplicates: 0 });
  expect(simulator.stats().connections).toBeGreaterThan(1);
});

test('a wrong key opens no new connection until a wait that doubles is over', async () => {
  const simulator = await useSimulator();
  useClock();
  const sender = senderAt(simulator.url, { teamId: 'WRONGTEAM1' });
  for (const [index, longestMs] of [500, 1000, 2000, 4000].entries()) {
    expect(tally(await sender.send(tokens(1)))).toEqual({ setup: 1 });
    vi.advanceTimersByTime(longestMs * 0.7);
    const dials = vi.spyOn(Socket.prototype, 'connect');
    expect(sender.room()).toBe(0);
    await new Promise(setImmediate);
    expect([dials.mock.calls.length, simulator.stats().connections]).toEqual([0, index + 1]);
    dials.mockRestore();
    vi.advanceTimersByTime(longestMs * 0.3);
  }
});

test('a run of bad tokens gets as many connections as good ones would', async () => {
  const simulator = await useSimulator({ acceptAll: true, faults: { latencyMs: 100, streams: 50 } });
  expect(tally(await senderAt(simulator.url).send(tokens(400, 'bad00000')))).toEqual({ rejected: 400 });
  expect(simulator.stats().connections).toBeGreaterThan(1);
});

test('a silent connection is replaced', async () => {
  useClock();
  const relay = await useRelay((await useServer(accept)).url);
  const sender = senderAt(relay.url);
  await sender.send(tokens(1));
  relay.frozen = true;
  const outcomes = sender.send(tokens(2));
  await until(() => sender.seen.inFlight === 2);
  vi.advanceTimersByTime(8 * SWEEP_MS);
  expect(tally(await outcomes)).toEqual({ lost: 2 });
  relay.frozen = false;
  expect(tally(await sender.send(tokens(2)))).toEqual({ sent: 2 });
});

test('a connection that answers pings and no request is replaced', async () => {
  useClock();
  let isStuck = true;
  const server = await useServer((stream) => isStuck || accept(stream));
  const sender = senderAt(server.url);
  const outcomes = sender.send(tokens(1));
  await until(() => sender.seen.inFlight === 1);
  const [stuck] = server.sessions;
  const pinged = once(stuck, 'ping');
  vi.advanceTimersByTime(5 * SWEEP_MS);
  await pinged;
  // Frames are answered in order, so by this answer the sender has had its own.
  await new Promise((resolve) => stuck.ping(resolve));
  vi.advanceTimersByTime(6 * SWEEP_MS);
  expect(tally(await outcomes)).toEqual({ lost: 1 });
  await until(() => server.sessions.size === 0);
  isStuck = false;
  vi.advanceTimersByTime(SWEEP_MS);
  expect(tally(await sender.send(tokens(2)))).toEqual({ sent: 2 });
});

test('a slow handshake does not count against a slow first answer', async () => {
  useClock();
  const waiting = [];
  const relay = await useRelay((await useServer((stream) => waiting.push(stream))).url);
  const outcomes = senderAt(relay.url).send(tokens(1));
  await until(() => relay.sockets.length > 0);
  vi.advanceTimersByTime(4 * SWEEP_MS);
  await until(() => waiting.length > 0);
  vi.advanceTimersByTime(6 * SWEEP_MS);
  accept(waiting[0]);
  expect(await outcomes).toEqual([{ kind: 'sent' }]);
});

test('a connection that never opens times out', async () => {
  useClock();
  const relay = Object.assign(await useRelay((await useServer(accept)).url), { frozen: true });
  const sender = senderAt(relay.url);
  sender.send(tokens(1));
  await until(() => relay.sockets.length > 0);
  vi.advanceTimersByTime(8 * SWEEP_MS);
  expect(sender.seen.blocked).toMatch(/does not answer/);
});

test('an idle pool closes its connection and then has no timer', async () => {
  useClock();
  const server = await useServer(accept);
  await senderAt(server.url).send(tokens(1));
  vi.advanceTimersByTime(SWEEP_MS + IDLE_MS);
  await until(() => server.sessions.size === 0);
  expect(vi.getTimerCount()).toBe(0);
});

test('an untrusted server is named with its fix', async () => {
  const sender = senderAt((await useServer(accept, await selfSigned(30))).url);
  sender.send(tokens(1));
  await expect.poll(() => sender.seen.blocked).toMatch(/NODE_EXTRA_CA_CERTS/);
});

test('a rejected client certificate is named', async () => {
  const server = await useServer(accept, { requestCert: true, ca: (await selfSigned(30)).cert });
  const sender = senderAt(server.url, certificateAuth());
  sender.send(tokens(1));
  await expect.poll(() => sender.seen.blocked).toMatch(/client certificate/);
});

describe('the window', () => {
  /** Sizes after each round trip, for a process that spends `costMs` on a push. */
  function sizes(window, roundTripMs, costMs, rounds) {
    return Array.from({ length: rounds }, () => {
      const busyMs = window.size * costMs;
      window.observe(Math.max(roundTripMs, busyMs), Math.max(0, roundTripMs - busyMs), window.size);
      return window.size;
    });
  }

  test('reaches 2,500 in three round trips of 50 ms', () => {
    expect(sizes(new Window(), 50, 0.015, 4)).toEqual([400, 1600, 2500, 2500]);
  });

  test('does not take its own queue for latency, even after a slow start', () => {
    const window = new Window();
    sizes(window, 40, 0.015, 3);
    expect(sizes(window, 0.1, 0.07, 60).at(-1)).toBe(MIN_WINDOW);
  });

  test('grows when the provider stays slow, up to its cap', () => {
    const window = new Window();
    sizes(window, 0.1, 0.015, 10);
    expect(sizes(window, 2000, 0.015, 6)).toEqual([MIN_WINDOW, MIN_WINDOW, MIN_WINDOW, 400, 1600, MAX_WINDOW]);
  });

  test('stays small while it is not used', () => {
    const window = new Window();
    window.observe(50, 50, 1);
    expect(window.size).toBe(MIN_WINDOW);
  });
});
