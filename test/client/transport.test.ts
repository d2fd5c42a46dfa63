import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { type ClientOptions, SalvoClient } from '../../shared/client/index.ts';

/** A server that gives each request the next of `answers`, and the last one from then on. */
async function useServer(answers: RequestListener[], options: Partial<ClientOptions> = {}) {
  const seen = { requests: 0 };
  const server = createServer((...exchange) => answers[Math.min(seen.requests++, answers.length - 1)]?.(...exchange));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { seen, salvo: new SalvoClient({ url, key: 'key', ...options }) };
}

const answer =
  (status: number, body = '<h1>Proxy</h1>', headers = {}): RequestListener =>
  (_request, response) =>
    response.writeHead(status, headers).end(body);
const cut: RequestListener = (request) => request.socket.destroy();
const silent: RequestListener = () => {};
const begun =
  (text: string): RequestListener =>
  (_request, response) =>
    response.write(text);

test('a safe request is tried again after a cut, a gateway error and a rate limit', async () => {
  const { salvo, seen } = await useServer([cut, answer(502), answer(429), answer(200, '{"apps":[]}')]);
  expect([await salvo.apps(), seen.requests]).toEqual([[], 4]);
});

test('retries end at their limit', async () => {
  const { salvo, seen } = await useServer([cut], { retries: 1 });
  await expect(salvo.apps()).rejects.toMatchObject({ status: 0, code: 'network' });
  expect(seen.requests).toBe(2);
});

test.each<[string, RequestListener, (salvo: SalvoClient) => Promise<unknown>, object]>([
  ['making a key', answer(503), (salvo) => salvo.createKey({ name: 'a', role: 'admin' }), { status: 503 }],
  ['an upload', cut, ({ transport }) => transport.json({ method: 'POST', path: '/', body: 'a' }), { code: 'network' }],
  ['a refusal', answer(404), (salvo) => salvo.app('news').finished('x'), { status: 404 }],
  ['a long wait', answer(429, '', { 'retry-after': 60 }), (salvo) => salvo.apps(), { retryAfterMs: 60_000 }],
  ["another site's page", answer(200), (salvo) => salvo.apps(), { code: 'bad-response' }],
  ["another site's page as events", answer(200), (salvo) => salvo.app('news').finished('x'), { code: 'bad-response' }],
])('%s is not tried again', async (_name, listener, call, error) => {
  const { salvo, seen } = await useServer([listener]);
  await expect(call(salvo)).rejects.toMatchObject(error);
  expect(seen.requests).toBe(1);
});

test.each([silent, begun('{')])('an answer that does not come or does not end times out', async (listener) => {
  const { salvo } = await useServer([listener], { timeoutMs: 100, retries: 0 });
  await expect(salvo.apps()).rejects.toMatchObject({ code: 'timeout' });
});

test.each([silent, answer(503, '', { 'retry-after': 10 })])('a signal ends a request or its wait', async (listener) => {
  const { salvo, seen } = await useServer([listener]);
  const stop = new AbortController();
  const apps = salvo.apps({ signal: stop.signal });
  await expect.poll(() => seen.requests).toBe(1);
  stop.abort('enough');
  await expect(apps).rejects.toBe('enough');
  expect(seen.requests).toBe(1);
});

const events =
  (status: object): RequestListener =>
  (_request, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`data: ${JSON.stringify(status)}\n\n`);

test('following leaves a connection that has gone silent', async () => {
  const { salvo } = await useServer([events({ state: 'sending' }), events({ finishedAt: 'now' })]);
  expect(await salvo.app('news').finished('x', { silenceMs: 200 })).toEqual({ finishedAt: 'now' });
});

test('following gives up on a server that stays away', async () => {
  const { salvo } = await useServer([cut]);
  await expect(salvo.app('news').finished('x', { giveUpMs: 50 })).rejects.toMatchObject({ code: 'network' });
});

test('leaving the loop closes the stream', async () => {
  let isClosed = false;
  const { salvo } = await useServer([
    (request, response) => {
      response.on('close', () => {
        isClosed = true;
      });
      events({ state: 'sending' })(request, response);
    },
  ]);
  for await (const _status of salvo.app('news').follow('x')) break;
  await expect.poll(() => isClosed).toBe(true);
});

const unconfirmed = (headers = {}) => answer(503, '{"code":"unconfirmed","detail":"Repeat it."}', headers);

test('a change that is not yet safe is repeated past the limit of retries, and through a failover', async () => {
  const states = [];
  const erased = (count) => ({ 'salvo-erased-devices': count });
  const answers = [unconfirmed(erased(2)), cut, answer(204, '', erased(0))];
  const { salvo } = await useServer(answers, { retries: 0, onRepeating: (state) => states.push(state) });
  expect([await salvo.app('news').eraseUser('ann'), states]).toEqual([2, [true, false]]);
});

test('those repeats end too', async () => {
  let told = 0;
  const { salvo } = await useServer([unconfirmed()], { repeatForMs: 50, onUnconfirmed: () => told++ });
  await expect(salvo.revokeKey('id')).rejects.toMatchObject({ status: 503, code: 'unconfirmed' });
  expect(told).toBe(1);
});

test('a send that was not confirmed is not repeated, and the caller is told', async () => {
  const { salvo, seen } = await useServer([answer(202, '{"id":"a"}', { 'salvo-confirmed': 'false' })]);
  let told = 0;
  const status = await salvo.app('news').fire({ audience: 'all', message: {} }, { onUnconfirmed: () => told++ });
  expect([status, told, seen.requests]).toEqual([{ id: 'a' }, 1, 1]);
});
