import { expect, test } from 'vitest';
import { generateRequestDetails, generateVAPIDKeys, getVapidHeaders } from 'web-push';
import { readText } from '../../services/simulator/credentials.ts';
import { useSimulator, webSubscription } from '../support/simulator.ts';
import { call, credentials } from './client.ts';

const { subject, publicKey } = credentials.web;
const vapidDetails = { subject, publicKey, privateKey: readText(credentials.web.privateKeyFile) };

function push(
  url,
  { name = 'reader', keysOf = name, payload = '{"title":"Grüße"}', vapid = vapidDetails, headers = {} } = {},
) {
  const subscription = { endpoint: webSubscription(url, name).token, keys: webSubscription(url, keysOf).keys };
  const request = generateRequestDetails(subscription, payload, { vapidDetails: vapid });
  // `fetch` adds the length itself.
  const { 'Content-Length': _length, ...given } = request.headers;
  return call(request.endpoint, { method: 'POST', headers: { ...given, ...headers }, body: request.body });
}

test('decrypts what web-push encrypts, up to the full size', async () => {
  const simulator = await useSimulator();
  expect((await push(simulator.url)).status).toBe(201);
  expect((await push(simulator.url, { payload: 'x'.repeat(3993) })).status).toBe(201);
  expect(simulator.arrivals({ token: `${simulator.url}/web/reader` }).map(({ body }) => body)).toEqual([
    { title: 'Grüße' },
    'x'.repeat(3993),
  ]);
});

test.each([
  [401, 'BadAuthorizationHeader', { headers: { Authorization: 'Bearer x' } }],
  [403, 'VapidPkHashMismatch', { vapid: { subject, ...generateVAPIDKeys() } }],
  [403, 'BadJwtToken', { vapid: { ...vapidDetails, privateKey: generateVAPIDKeys().privateKey } }],
  [
    403,
    'BadJwtToken',
    { headers: getVapidHeaders('https://example.com', subject, publicKey, vapidDetails.privateKey, 'aes128gcm') },
  ],
  [400, 'BadTtl', { headers: { TTL: '-1' } }],
  [400, 'BadUrgency', { headers: { Urgency: 'now' } }],
  [400, 'BadWebPushTopic', { headers: { Topic: 'x'.repeat(33) } }],
  [400, 'BadWebPushRequest', { headers: { 'Content-Encoding': 'aesgcm' } }],
  [400, 'DecryptionFailed', { keysOf: 'another reader' }],
  [413, 'PayloadTooLarge', { payload: 'x'.repeat(3994) }],
  [410, 'Unregistered', { name: 'dead0000a' }],
  [403, 'VapidPkHashMismatch', { name: 'bad00000a' }],
])('refuses with %i %s (case %#)', async (status, reason, options) => {
  expect(await push((await useSimulator()).url, options)).toEqual({ status, body: { reason } });
});

test('Safari ends a subscription after three pushes that show nothing', async () => {
  const { url } = await useSimulator();
  const statuses = [];
  for (let count = 0; count < 4; count++) statuses.push((await push(url, { name: 'a.safari', payload: '{}' })).status);
  expect(statuses).toEqual([201, 201, 201, 410]);
});

test('Edge refuses a TTL of 0 without its cache header', async () => {
  expect((await push((await useSimulator()).url, { name: 'a.edge', headers: { TTL: '0' } })).status).toBe(400);
});

test('gives a subscription to whoever cannot import one', async () => {
  const { url } = await useSimulator();
  const { body } = await call(`${url}/subscription?name=reader`, { method: 'GET' });
  expect(body).toEqual(webSubscription(url, 'reader'));
});
