import { createECDH } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { PLATFORMS } from '../../shared/domain/common/fields.ts';
import { pushFinding } from '../../shared/providers/diagnosis.ts';
import { useSimulator } from '../support/simulator.ts';
import { accountsAt, certificateAuth, tempFile, useServer } from './harness.ts';
import { selfSigned } from './self-signed.ts';

const NOWHERE = 'https://localhost:1';
const SECRET = '{ hunter2 secret';

describe('loading', () => {
  test.each([
    ['apns', 'keyFile'],
    ['apns', 'certFile'],
    ['apns', 'pfxFile'],
    ['fcm', 'serviceAccountFile'],
    ['web', 'privateKeyFile'],
    ['huawei', 'clientSecretFile'],
  ])('a bad or missing %s.%s is named and never quoted', (section, key) => {
    for (const file of [tempFile(SECRET), `/missing/${SECRET}`]) {
      const load = () => accountsAt(NOWHERE, { [section]: { [key]: file } });
      expect(load).toThrow(`apps.news.${section}.${key}: `);
      expect(load).not.toThrow('hunter2');
    }
  });

  test('keys that are not a pair are refused', () => {
    const publicKey = createECDH('prime256v1').generateKeys('base64url');
    expect(() => accountsAt(NOWHERE, { web: { publicKey } })).toThrow('apps.news.web.publicKey: it does not belong');
    const { certFile } = certificateAuth();
    expect(() => accountsAt(NOWHERE, { apns: { certFile } })).toThrow(
      'apps.news.apns.keyFile: the private key does not',
    );
  });

  test("the revision follows a secret's content, but not an access token's", () => {
    const file = tempFile('one');
    const fcm = { serviceAccountFile: undefined, projectId: 'p', accessTokenFile: file };
    const load = () => accountsAt(NOWHERE, { fcm, huawei: { clientSecretFile: file } });
    const before = load();
    writeFileSync(file, 'two');
    expect(load().huawei.service('').revision).not.toBe(before.huawei.service('').revision);
    expect(load().android.service('').revision).toBe(before.android.service('').revision);
  });

  test('only FCM has a quota by default, and a new topic is a new scope', () => {
    const [plain, changed] = [accountsAt(NOWHERE), accountsAt(NOWHERE, { apns: { topic: 'b', ratePerSecond: 5 } })];
    expect(PLATFORMS.map((platform) => plain[platform].quota?.ratePerSecond)).toEqual([
      undefined,
      10_000,
      undefined,
      undefined,
    ]);
    expect(changed.ios.quota.ratePerSecond).toBe(5);
    expect(changed.ios.scopes[0]).not.toBe(plain.ios.scopes[0]);
  });
});

describe('diagnose', () => {
  const lines = async (account) => (await account.diagnose()).map(({ level, text }) => `${level}: ${text}`).join('\n');
  const forced = (service, status, reason) => ({ faults: { [service]: { reply: { status, reason } } } });

  test.each([
    ['ios', {}, {}, /^ok: [^\n]*$/],
    ['ios', { apns: { keyId: 'SIMKEYSAND' } }, {}, /^fault: .*other environment/],
    ['ios', { apns: { teamId: 'WRONGTEAM1' } }, {}, /^fault: .*teamId/],
    ['ios', { apns: { topic: 'com.example.other' } }, {}, /^ok: .*Only a real token can show .*--token/],
    ['ios', {}, { now: () => Date.now() + 7_200_000 }, /^fault: .*clock/],
    ['ios', {}, { faults: { down: true } }, /^fault: Cannot reach APNs/],
    ['android', {}, {}, /^ok: [^\n]*$/],
    ['android', { fcm: { projectId: 'other' } }, {}, /^fault: .*project is other/],
    ['android', {}, { now: () => Date.now() + 7_200_000 }, /^fault: Google gave no access token.*clock/],
    ['android', {}, forced('fcm', 503, 'UNAVAILABLE'), /^warning: /],
    ['web', {}, {}, /^ok: [^\n]*$/],
    ['huawei', { huawei: { category: 'IM' } }, {}, /^ok: [^\n]*$/],
    ['huawei', { huawei: { category: undefined } }, {}, /^ok: .*\nwarning: Without huawei.category/],
    ['huawei', { huawei: { clientId: '7' } }, {}, /^fault: Huawei gave no access token/],
  ])('%s with %j and %j', async (platform, changes, options, expected) => {
    const simulator = await useSimulator(options);
    expect(await lines(accountsAt(simulator.url, changes)[platform])).toMatch(expected);
    expect(simulator.stats().unique).toBe(0);
  });

  test.each([
    ['android', {}, 'aa', /^ok: FCM accepted a push/],
    ['huawei', {}, 'aa', /^ok: Huawei accepted a push/],
    ['ios', {}, 'dead0000', /^fault: APNs answered Unregistered/],
    ['ios', {}, 'de7e10be', /^fault: .*BadDeviceToken.*apns\.environment/],
    ['ios', {}, '0503beef', /^warning: .*ServiceUnavailable/],
    ['ios', { faults: { down: true } }, 'aa', /^fault: Cannot reach APNs/],
    ['android', forced('fcm', 401), 'aa', /^fault: FCM answered 401/],
  ])('a real push to %s under %j with the token %s', async (platform, options, token, expected) => {
    const { url } = await useSimulator(options);
    const { level, text } = await pushFinding(accountsAt(url)[platform].service(''), token);
    expect(`${level}: ${text}`).toMatch(expected);
  });

  test("FCM's date shows a skewed clock", async () => {
    const date = new Date(Date.now() - 3_600_000).toUTCString();
    const server = await useServer((stream) => stream.respond({ ':status': 200, date }, { endStream: true }));
    const fcm = { serviceAccountFile: undefined, projectId: 'p', accessTokenFile: tempFile('token') };
    expect(await lines(accountsAt(server.url, { fcm }).android)).toMatch(/fault: .*clock is 36\d\d s ahead of FCM/);
  });

  test.each([
    [-2, /^fault: The APNs certificate expired/],
    [10.5, /^warning: The APNs certificate expires in 10 days/],
  ])('a certificate with %d days left', async (days, expected) => {
    const { cert, key } = await selfSigned(days);
    const apns = { certFile: tempFile(cert + key), keyFile: undefined };
    expect(await lines(accountsAt((await useSimulator()).url, { apns }).ios)).toMatch(expected);
  });

  test('a PKCS #12 file is opened with its passphrase', async () => {
    const pfxFile = tempFile(
      Buffer.from(readFileSync(new URL('client.p12.base64', import.meta.url), 'utf8'), 'base64'),
    );
    const { url } = await useSimulator();
    expect(await lines(accountsAt(url, { apns: { pfxFile, passphrase: 'test' } }).ios)).toMatch(/^ok: .* valid until/);
    expect(() => accountsAt(url, { apns: { pfxFile, passphrase: 'wrong' } })).toThrow(/pfxFile: .*passphrase/);
  });
});
