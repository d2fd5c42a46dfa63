import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { skewFinding } from '../../services/cli/doctor/checkup.ts';
import { configSchema } from '../../shared/config/schema.ts';
import { runSalvo, useFolder, useSalvo } from '../support/process.ts';
import { startRedis } from '../support/redis.ts';

test('help lists every command, and each has its own', async () => {
  const { stdout } = await runSalvo(['--help']);
  const files = readdirSync('services/cli/commands').map((file) => file.replace('.ts', ''));
  expect(stdout.match(/(?<=^ {2})[a-z]+/gm)?.sort()).toEqual([...files, 'help'].sort());
  expect((await runSalvo(['help', 'fire'])).stdout).toContain('--quiet-hours');
  expect(await runSalvo(['frie'])).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean fire?') });
});

test("init never overwrites, and its commented credentials are in the file's own terms", async () => {
  const cwd = useFolder();
  await runSalvo(['init', '--app', '1e3'], { cwd });
  const text = readFileSync(join(cwd, 'salvo.yaml'), 'utf8');
  expect((await runSalvo(['init'], { cwd })).code).toBe(1);
  expect(readFileSync(join(cwd, 'salvo.yaml'), 'utf8')).toBe(text);
  const uncommented = text.replace(/# (?= *\w+:)/g, '').replace('your VAPID public key', 'B'.repeat(87));
  expect(Object.keys(configSchema.parse(parse(uncommented)).apps['1e3'] ?? {})).toEqual(
    expect.arrayContaining(['apns', 'fcm', 'web', 'huawei', 'quietHours']),
  );
});

test("doctor passes the simulator's config, and names a wrong topic, a wrong key and an unfit Redis", async () => {
  const cwd = useFolder();
  const simulator = useSalvo(['simulator', '--port', '0', '--dir', 'sim', '--json'], { cwd });
  const { caFile, configFile } = JSON.parse(await simulator.printed(/(\{.*\})\n/));
  expect(statSync(join(cwd, 'sim/AuthKey.p8')).mode & 0o777).toBe(0o600);
  const env = { NODE_EXTRA_CA_CERTS: caFile, SALVO_CONFIG: configFile };
  expect(await runSalvo(['doctor'], { cwd, env })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/ok +news\/ios.*No faults/s),
  });

  const tryPhone = (...flags: string[]) => runSalvo(['doctor', '--token', 'AB'.repeat(32), ...flags], { cwd, env });
  expect(await tryPhone()).toMatchObject({ code: 0, stdout: expect.stringContaining('APNs accepted a push') });
  expect(await tryPhone('--app', 'nwes')).toMatchObject({ code: 2, stderr: expect.stringContaining('--app') });
  const change = (from: string, to: string) =>
    writeFileSync(configFile, readFileSync(configFile, 'utf8').replace(from, to));
  change('com.example.news', 'com.example.other');
  expect(await tryPhone()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/DeviceTokenNotForTopic.*apns\.topic/s),
  });

  const redis = await startRedis(['--maxmemory-policy', 'allkeys-lru']);
  onTestFinished(() => redis.stop());
  change('SIMKEY0001', 'SIMKEYSAND');
  const { code, stdout } = await runSalvo(['doctor', '--json'], { cwd, env: { ...env, SALVO_REDIS_URL: redis.url } });
  expect(code).toBe(1);
  expect(JSON.parse(stdout).checks.filter(({ level }: { level: string }) => level === 'fault')).toMatchObject([
    { subject: 'news/ios', text: expect.stringMatching(/other environment/) },
    { subject: 'redis', text: expect.stringContaining('Set it to noeviction') },
  ]);
});

test('doctor grades clock skew', () => {
  expect([400, -20_000, 600_000].map(skewFinding)).toMatchObject([
    { level: 'ok' },
    { level: 'warning', text: expect.stringContaining('20 s ahead of') },
    { level: 'fault', text: expect.stringContaining('600 s behind') },
  ]);
});

test('the simulator refuses bad faults, and an apps file that it did not write', async () => {
  const cwd = useFolder();
  const start = (...flags: string[]) => runSalvo(['simulator', '--port', '0', '--dir', '.', ...flags], { cwd });
  expect(await start('--faults', '{"dwon":true}')).toMatchObject({ code: 2, stderr: expect.stringContaining('dwon') });
  writeFileSync(join(cwd, 'salvo.yaml'), 'mine');
  expect((await start()).code).toBe(1);
  expect(readFileSync(join(cwd, 'salvo.yaml'), 'utf8')).toBe('mine');
});
