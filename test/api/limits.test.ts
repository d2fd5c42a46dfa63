import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { ADMIN_KEY, phones, tokenFor, useStack } from '../support/stack.ts';
import { bearer, MESSAGE, makeKey, signIn, twoApps } from './support.ts';

const iphone = (name) => ({ platform: 'ios', token: tokenFor('ios', name) });

test('any number of stored devices start and open from one address, whatever new tokens it has brought', async () => {
  const stack = await useStack();
  stack.config().limits.newTokensPerClient = 1;
  const { headers } = await makeKey(stack, 'device');
  const send = async (method, path, payload) =>
    (await stack.api.inject({ method, url: `/v1/apps/news/${path}`, headers, payload, remoteAddress: '192.0.2.9' }))
      .statusCode;
  const devices = phones(700).map(({ platform, token }) => ({ platform, token }));
  await stack.register(devices);
  const { id } = await stack.finished(await stack.fire());
  expect([await send('PUT', 'subscribers', iphone('a')), await send('PUT', 'subscribers', iphone('b'))]).toEqual([
    204, 429,
  ]);

  const answers = devices.flatMap((one) => [
    send('PUT', 'subscribers', one),
    send('POST', `broadcasts/${id}/opens`, one),
  ]);
  expect(new Set(await Promise.all(answers))).toEqual(new Set([204]));
  expect((await stack.status(id)).opened).toBe(700);
});

test('a token has one allowance, over every route, address and letter case', async () => {
  const stack = await useStack({ workers: 0, api: { trustProxy: 'loopback' } });
  stack.config().limits.requestsPerToken = 2;
  const { headers } = await makeKey(stack, 'device');
  const from = (address) => ({ ...headers, 'x-forwarded-for': address });
  const phone = iphone('busy');
  await stack.call('PUT', 'subscribers', phone, from('192.0.2.1'));
  await stack.call('PUT', 'subscribers', { ...phone, token: phone.token.toUpperCase() }, from('192.0.2.2'));
  const refused = await stack.call('DELETE', `subscribers?token=${phone.token}`, undefined, from('192.0.2.3'));
  expect(refused.body).toMatchObject({ status: 429, detail: expect.stringContaining('limits.requestsPerToken') });
  expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(0);
  expect((await stack.call('PUT', 'subscribers', iphone('other'), from('192.0.2.1'))).status).toBe(204);
  expect((await stack.call('PUT', 'subscribers', phone)).status).toBe(200);
});

test('an address adds only so many bytes, on new tokens or stored ones, and past that can still take away', async () => {
  const stack = await useStack({ workers: 0, api: { trustProxy: true } });
  const key = (await makeKey(stack, 'device')).headers;
  const put = (body, client = '192.0.2.1') =>
    stack.call('PUT', 'subscribers', body, { ...key, 'x-forwarded-for': client });
  const tags = Object.fromEntries(Array.from({ length: 60 }, (_unused, index) => [`tag ${index}`, 'x'.repeat(250)]));
  const phones = Array.from({ length: 70 }, (_unused, index) => iphone(`large ${index}`));
  await stack.register(phones.slice(35).map((phone) => ({ ...phone, topics: ['a', 'b'] })));
  const statuses = [];
  for (const phone of phones) statuses.push((await put({ ...phone, tags })).status);
  expect([statuses.lastIndexOf(204), statuses.indexOf(429)]).toEqual([63, 64]);

  const last = phones.at(-1);
  const refused = await put({ ...last, tags, optedOut: true, topics: ['b', 'c'] });
  expect(refused.body).toMatchObject({ status: 429, detail: expect.stringContaining('limits.newBytesPerClient') });
  const { subscribers } = (await stack.call('GET', `subscribers?token=${last.token}`)).body;
  expect(subscribers.map(({ tags, topics, optedOut }) => [tags, topics, optedOut])).toEqual([[{}, ['b'], true]]);
  expect([(await put({ ...phones[0], tags })).status, (await put({ ...last, tags }, '192.0.2.2')).status]).toEqual([
    204, 204,
  ]);
});

async function useRegistrations(limits, trustProxy?) {
  const stack = await useStack({ workers: 0, api: { trustProxy } });
  Object.assign(stack.config().limits, limits);
  const key = (await makeKey(stack, 'device')).headers;
  let count = 0;
  async function put(remoteAddress, client?) {
    const headers = { ...key, ...(client && { 'x-forwarded-for': client }) };
    const request = { method: 'PUT', url: '/v1/apps/news/subscribers', payload: iphone(count++) };
    return (await stack.api.inject({ ...request, headers, remoteAddress })).statusCode;
  }
  return { stack, put };
}

test.each([
  ['10.0.0.1', 'uniquelocal', 204],
  ['10.0.0.1', undefined, 429],
  ['127.0.0.1', undefined, 204],
  ['::1', undefined, 204],
])('new tokens count by client; through %s with trustProxy %s, another gets %i', async (proxy, trustProxy, status) => {
  const { stack, put } = await useRegistrations({ newTokensPerClient: 2 }, trustProxy);
  const burst = await Promise.all([1, 2, 3, 4, 5].map((own) => put(proxy, `192.0.2.${own}, 2001:db8::${own}`)));
  expect(burst.sort()).toEqual([204, 204, 429, 429, 429]);
  expect(await put(proxy, '192.0.2.2')).toBe(status);
  expect(stack.logLines.filter((line) => line.includes('SALVO_TRUST_PROXY'))).toHaveLength(status === 204 ? 0 : 1);
});

test('an unnamed proxy on this host has a limit of its own, whatever it says of its clients', async () => {
  const { put } = await useRegistrations({ newTokensPerClient: 1, newTokensPerLocalProxy: 4 });
  const statuses = [];
  for (const client of [undefined, undefined, '192.0.2.1', '192.0.2.1', '192.0.2.2', '192.0.2.3']) {
    statuses.push(await put('127.0.0.1', client));
  }
  expect(statuses).toEqual([204, 204, 204, 429, 204, 429]);
});

test('a large body may name only so many locales, however they are spread', async () => {
  const stack = await useStack({ workers: 0 });
  const send = (nameOf) => {
    const pushes = Array.from({ length: 30 }, (_, push) => {
      const locales = Array.from({ length: 100 }, (_, at) => [`en-${nameOf(push, at)}`, { title: 'Hi' }]);
      return { userId: 'u', message: { title: 'Hi', locales: Object.fromEntries(locales) } };
    });
    return stack.call('POST', 'pushes', { pushes });
  };
  const invented = await send((push, at) => 10_000 + push * 100 + at);
  expect(invented.body).toMatchObject({ status: 400, detail: expect.stringContaining('2,000 different locales') });
  expect((await send((_push, at) => 10_000 + at)).status).toBe(202);
});

test("wrong sign-ins lock out neither an editor's key nor a long admin key", async () => {
  const stack = await useStack({ workers: 0 });
  const { key } = await makeKey(stack, 'editor');
  for (let tries = 0; tries < 10; tries++) expect((await signIn(stack, 'wrong')).status).toBe(401);
  for (const wrong of ['wrong', `salvo_${'x'.repeat(43)}`]) expect((await signIn(stack, wrong)).status).toBe(429);
  expect([(await signIn(stack, key)).status, (await signIn(stack, ADMIN_KEY)).status]).toEqual([200, 200]);
});

test('an admin key that is short enough to guess gets ten tries from an address', async () => {
  const stack = await useStack({ workers: 0, api: { adminKey: 'letmein' } });
  const tryKey = async (key, remoteAddress = '192.0.2.1') =>
    (await stack.api.inject({ url: '/v1/apps', headers: bearer(key), remoteAddress })).statusCode;
  for (let tries = 0; tries < 10; tries++) expect(await tryKey('wrong')).toBe(401);
  expect([await tryKey('letmein'), await tryKey('letmein', '192.0.2.2')]).toEqual([429, 200]);
});

/** Starts a request and leaves it unfinished. Its `status` fills in if Salvo answers. */
async function beginUpload(stack, route, headers, start) {
  const socket = connect(Number(new URL(stack.url).port), '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  const upload = { status: undefined };
  socket.once('data', (reply) => {
    upload.status = Number(String(reply).split(' ')[1]);
  });
  await once(socket, 'connect');
  const lines = Object.entries({ host: 'salvo', 'content-type': 'application/json', ...headers });
  socket.write(`${route} HTTP/1.1\r\n${lines.map((line) => `${line.join(': ')}\r\n`).join('')}\r\n${start}`);
  return upload;
}

test('a body that will be refused is refused before it has all arrived', async () => {
  const stack = await useStack({ workers: 0 });
  const { headers } = await makeKey(stack, 'device');
  const route = 'PUT /v1/apps/news/subscribers';
  const uploads = await Promise.all([
    beginUpload(stack, route, { ...headers, 'content-length': 1_000_000 }, '{'),
    beginUpload(stack, route, { ...headers, 'transfer-encoding': 'chunked' }, `fffff\r\n${' '.repeat(70_000)}`),
    beginUpload(stack, 'POST /nowhere', { 'content-length': 1_000_000 }, '{'),
  ]);
  await expect.poll(() => uploads.map(({ status }) => status)).toEqual([413, 413, 404]);
});

test('stalled uploads with the public key give way to phones, and never crowd out an editor', async () => {
  const stack = await useStack({ workers: 0 });
  const { headers } = await makeKey(stack, 'device');
  const editors = await beginUpload(
    stack,
    'POST /v1/apps/news/broadcasts',
    { ...bearer(ADMIN_KEY), 'content-length': 9 },
    '{',
  );
  const uploads = [];
  for (let count = 0; count < 300; count++) {
    const head = { ...headers, 'content-length': 65_000 };
    uploads.push(await beginUpload(stack, 'PUT /v1/apps/news/subscribers', head, ' '.repeat(64_000)));
  }
  await expect.poll(() => uploads.filter(({ status }) => status === 503).length).toBeGreaterThan(30);
  expect((await stack.call('PUT', 'subscribers', iphone(1), headers)).status).toBe(204);
  expect([uploads.at(-1).status, editors.status]).toEqual([undefined, undefined]);
});

test('brackets and quotes inside text are not nesting, and a large body is told its first fault alone', async () => {
  const stack = await useStack({ workers: 0 });
  const message = { ...MESSAGE, title: '\\"[{,'.repeat(200) };
  expect((await stack.call('POST', 'messages/check', { message })).status).toBe(200);
  for (const wrong of [17, '']) {
    const { body } = await stack.call('POST', 'audience', { audience: { userIds: Array(5000).fill(wrong) } });
    expect(body.detail).toMatch(/^audience\.userIds\.0: [^;]+$/);
  }
});

test("a key for one app sees no other app's pushes in a node's totals", async () => {
  const stack = await useStack({ apps: twoApps });
  const { headers } = await makeKey(stack, 'viewer', { apps: ['news'] });
  for (const [app, count] of Object.entries({ news: 3, sport: 40 })) {
    await stack.register(phones(count), app);
    await stack.finished(await stack.fire({}, app), app);
  }
  const nodeFor = async (headers) => (await stack.call('GET', '/v1/nodes', undefined, headers)).body.nodes[0];
  await expect.poll(nodeFor).toMatchObject({ sent: 43 });
  expect(await nodeFor(headers)).toMatchObject({ sent: 3, scanned: 0 });
});
