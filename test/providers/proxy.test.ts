import { expect, test, vi } from 'vitest';
import { PLATFORMS } from '../../shared/domain/common/fields.ts';
import { proxyFor, tunnelTo } from '../../shared/providers/requests/proxy.ts';
import { useProxy } from '../support/proxy.ts';
import { useSimulator } from '../support/simulator.ts';
import { accountsAt, addresses, tally, useSender } from './harness.ts';

test.each(PLATFORMS)('%s sends through the proxy, and around it under NO_PROXY', async (platform) => {
  const [simulator, tokenService] = [await useSimulator({ acceptAll: true }), await useSimulator()];
  const proxy = await useProxy({ login: 'ann:p@ss' });
  const changes = {
    fcm: { tokenEndpoint: tokenService.url },
    huawei: { tokenEndpoint: `${tokenService.url}/oauth2/v3/token` },
  };
  const send = () =>
    useSender(accountsAt(simulator.url, changes)[platform]).send(addresses(platform, 3, simulator.url));
  expect(tally(await send())).toEqual({ sent: 3 });
  const hosts = [simulator, ...(['android', 'huawei'].includes(platform) ? [tokenService] : [])].map(
    ({ url }) => new URL(url).host,
  );
  expect(new Set(proxy.targets.splice(0))).toEqual(new Set(hosts));
  vi.stubEnv('NO_PROXY', 'localhost');
  expect(tally(await send())).toEqual({ sent: 3 });
  expect(proxy.targets).toEqual([]);
});

test.each(['ios', 'android', 'huawei'])(
  'the check of %s names a wrong proxy password, and never quotes it',
  async (platform) => {
    const { url } = await useSimulator();
    const { host } = await useProxy({ login: 'ann:right' });
    vi.stubEnv('HTTPS_PROXY', `http://ann:hunter2@${host}`);
    const [{ level, text }] = await accountsAt(url)[platform].diagnose();
    expect([level, text]).toEqual(['fault', expect.stringMatching(/answered 407.*password in HTTPS_PROXY/)]);
    expect(text).not.toContain('hunter2');
  },
);

test('a tunnel outlives the time allowed for making it', async () => {
  const { url } = await useSimulator();
  await useProxy();
  const limit = new AbortController();
  const socket = await tunnelTo(new URL(url), limit.signal);
  limit.abort();
  await new Promise(setImmediate);
  expect(socket.destroyed).toBe(false);
  socket.destroy();
});

test.each([
  ['', true],
  ['*', false],
  ['example.com', false],
  ['other.org, .EXAMPLE.com', false],
  ['*.example.com', false],
  ['push.example.com:443', false],
  ['push.example.com:8443', true],
  ['ample.com', true],
])('with NO_PROXY=%s, a proxy is used: %s', (NO_PROXY, used) => {
  const proxy = proxyFor(new URL('https://push.example.com'), { HTTPS_PROXY: 'proxy:3128', NO_PROXY });
  expect(proxy?.href).toBe(used ? 'http://proxy:3128/' : undefined);
});
