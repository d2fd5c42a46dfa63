import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SalvoClient } from '../../shared/client/index.ts';
import { startCluster } from '../redis/servers.ts';
import { useFleet } from '../support/fleet.ts';
import { runSalvo, useFolder, useServer } from '../support/process.ts';
import { appSettings, testCredentials, useSimulator } from '../support/simulator.ts';
import { phones } from '../support/tokens.ts';

test('the local Redis becomes a spread cluster, and that a local Redis again', { timeout: 120_000 }, async () => {
  const [cwd, simulator, fleet] = [useFolder(), await useSimulator(), useFleet()];
  const forming = startCluster(fleet, 'any');
  const config = { apps: { news: appSettings(testCredentials(), simulator.url) } };
  writeFileSync(join(cwd, 'salvo.yaml'), JSON.stringify(config));
  const salvo = (line: string, env = {}) => runSalvo(line.split(' '), { cwd, env });

  const original = await useServer('serve', { cwd });
  const key = readFileSync(join(cwd, '.salvo/admin-key'), 'utf8').trim();
  const before = new SalvoClient({ url: original.url, key }).app('news');
  await Promise.all(phones(100).map((phone) => before.register(phone)));
  const broadcast = { audience: 'all', message: { title: 'Goal' } };
  const done = await before.finished((await before.fire(broadcast)).id);
  const waiting = await before.fire({ ...broadcast, undoSeconds: 600 });
  expect(await salvo('backup one.salvo')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('100 subscribers'),
  });
  expect(statSync(join(cwd, 'one.salvo')).mode & 0o777).toBe(0o600);
  expect(await salvo('restore one.salvo')).toMatchObject({ code: 1, stderr: expect.stringContaining('already holds') });

  const cluster = await forming;
  const onCluster = { SALVO_REDIS_URL: cluster.url };
  const { stdout } = await salvo('restore one.salvo', onCluster);
  expect(stdout).toMatch(new RegExp(`Shards: 16.*${waiting.id}.*Goal.*paused: news`, 's'));
  for (const { client } of cluster.nodes.slice(1)) expect(await client.keys('*:profiles:*')).not.toEqual([]);
  expect((await salvo('backup two.salvo', onCluster)).code).toBe(0);

  const env = { SALVO_DATA_DIR: 'restored' };
  const report = JSON.parse((await salvo('restore two.salvo --json', env)).stdout);
  expect(report).toMatchObject({ subscribers: 100, shards: 16, unfinished: [{ id: waiting.id }] });
  const { url } = await useServer('serve', { cwd, env });
  const { entries } = await (await fetch(`${url}/v1/audit`, { headers: { authorization: `Bearer ${key}` } })).json();
  expect(entries.slice(0, 4).map(({ action, target }) => `${action} ${target}`)).toEqual([
    'data.restore two.salvo',
    'data.backup two.salvo',
    'data.restore one.salvo',
    'data.backup one.salvo',
  ]);
  for (const text of [stdout, entries[2].summary])
    expect(text).toMatch(/(to|until) 20\S+Z.*opt-outs.*changes of the user.*erasures/s);
  const after = new SalvoClient({ url, key }).app('news');
  expect((await after.broadcastPage()).broadcasts).toMatchObject([{ id: waiting.id }, { counts: done.counts }]);
  await after.resumeApp();
  await after.finished((await after.fire(broadcast)).id);
  expect(simulator.stats()).toMatchObject({ unique: 100, duplicates: 100 });
  expect(readdirSync(cwd).filter((name) => name.includes('partial'))).toEqual([]);
});
