import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { tableText } from '../../services/api/transfer/exporter.ts';
import { SalvoClient } from '../../shared/client/index.ts';
import { useStack } from '../support/stack.ts';
import { appOf, FCM_TOKEN, ndjson, phones, useApps, WEB } from './helpers.ts';

const { freshApp, stack } = useApps();

const awkward = fc.string({
  unit: fc.constantFrom(...'=+-@\'"|,; []{}\\a1é😀\ufffd\u2028\u00a0'),
  minLength: 1,
  maxLength: 5,
});
const attributes = fc.record(
  {
    active: fc.boolean(),
    optedOut: fc.boolean(),
    firstSeenAt: fc.constant('2020-02-29'),
    lastSeenAt: fc.constant('2025-12-31T23:00:00Z'),
    userId: fc.oneof(awkward, fc.constant('1.2E+10')),
    timezone: fc.constantFrom('+05:30', '-03:00', 'Asia/Kolkata'),
    quietHours: fc.constantFrom(false, { from: '22:00', to: '07:30' }),
    locale: fc.constantFrom('pt-BR', 'no'),
    appVersion: fc.constantFrom('40200', '4.10', '1.0 beta '),
    screen: fc.constant({ width: 1179, height: 2556 }),
    topics: fc.uniqueArray(awkward, { maxLength: 3 }),
    tags: fc.dictionary(awkward, fc.oneof(awkward, fc.constantFrom('', '1', 1, 0.5, true, 'true', 'a\r\nb')), {
      maxKeys: 3,
    }),
  },
  { requiredKeys: [] },
);

test.each(['ndjson', 'csv'] as const)('%s imports back to the same subscribers', async (format) => {
  const samples = fc.sample(attributes, { seed: 7, numRuns: 3000 });
  const rows = [
    ...phones(3000, (index) => samples[index] as object),
    { platform: 'web', ...WEB },
    { platform: 'ios', token: FCM_TOKEN, userId: 'ann', attributes: { plan: 'pro', articles: 3 } },
    { platform: 'android', token: '-dash' },
  ];
  const [from, to] = [freshApp(), freshApp()];
  const loaded = await from.importSubscribers(ndjson(rows).replaceAll('\ufffd', '\\ufffd'));
  expect(loaded).toMatchObject({ created: rows.length, errors: [] });

  const file = await from.exported(format);
  expect(await to.importSubscribers(file)).toMatchObject({ created: rows.length, errors: [] });
  expect(await to.all()).toEqual(await from.all());
  expect(await to.one(FCM_TOKEN)).toMatchObject({ provider: 'fcm', attributes: { plan: 'pro', articles: 3 } });
  if (format === 'ndjson') return;
  const cells = Papa.parse<string[]>(file.toString()).data.flat();
  expect(cells).toContain("'+05:30");
  expect(cells.filter((cell) => /^\s*[=+\-@]/.test(cell))).toEqual([]);
});

test.each(['ndjson', 'csv'] as const)('the %s of an app with nobody imports too', async (format) => {
  const app = freshApp();
  expect(await app.importSubscribers(await app.exported(format))).toMatchObject({ created: 0, skipped: 0 });
});

/** More than the sockets' buffers hold, so that the server cannot have finished. */
const HEAVY = ndjson(phones(8000, () => ({ tags: { a: 'x'.repeat(1000), b: 'y'.repeat(1000), c: 'z'.repeat(1000) } })));

test('revoking a key stops its import and its export', async () => {
  const app = freshApp();
  async function newKey() {
    const { key, id } = (await stack().call('POST', '/v1/keys', { name: 'Job', role: 'server' })).body;
    const api = new SalvoClient({ url: stack().url, key }).app(app.name);
    return { api, revoke: () => stack().call('DELETE', `/v1/keys/${id}`) };
  }
  const importer = await newKey();
  async function* revokedMidway() {
    yield Buffer.from(HEAVY.slice(0, 1_000_000));
    await expect.poll(async () => (await app.totals()).active).toBeGreaterThan(0);
    await importer.revoke();
    yield Buffer.from(HEAVY.slice(1_000_000));
  }
  const fault = await importer.api.importSubscribers(revokedMidway()).catch((error) => error);
  const { active } = await app.totals();
  expect(fault).toMatchObject({ status: 401, detail: expect.stringMatching(`revoked.* with ${active} new`) });
  expect(active).toBeLessThan(1000);

  await app.importSubscribers(HEAVY);
  const exporter = await newKey();
  const chunks = exporter.api.exportSubscribers();
  await chunks.next();
  await exporter.revoke();
  await expect(buffer(chunks)).rejects.toThrow(/broke off/);
});

test('an export that fails part-way is an error, not a shorter file', async () => {
  const stack = await useStack({ workers: 0 });
  const app = appOf(stack);
  await app.importSubscribers(HEAVY);
  const read = async () => {
    for await (const _chunk of app.exportSubscribers()) await stack.redis.kill();
  };
  await expect(read()).rejects.toThrow(/broke off/);
  await expect(app.exported('csv')).rejects.toMatchObject({ status: 503 });
});

test.each(['the client leaves', 'the key is revoked'])('an export lets go of its source when %s', async (how) => {
  let isOpen = true;
  async function* pages() {
    try {
      while (true) yield ['row'];
    } finally {
      isOpen = false;
    }
  }
  const assertAllowed = () => (how === 'the client leaves' ? Promise.resolve() : Promise.reject(new Error('revoked')));
  const text = await tableText({ pages: pages(), columns: ['a'], cellsOf: (row) => [row] }, 'csv', assertAllowed);
  await text.next();
  await text.next();
  await text.return(undefined);
  expect(isOpen).toBe(false);
});
