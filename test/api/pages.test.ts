import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createConfig, lintFromString } from '@redocly/openapi-core';
import { expect, onTestFinished, test } from 'vitest';
import { useBrowser } from '../support/browser.ts';
import { useStack } from '../support/stack.ts';
import { NO_KEY } from './support.ts';

const newPage = useBrowser();

test("/openapi.json passes Redocly's recommended rules", async () => {
  const stack = await useStack({ workers: 0 });
  const { body } = await stack.call('GET', '/openapi.json', undefined, NO_KEY);
  const config = await createConfig({ extends: ['recommended'], rules: { 'operation-tag-defined': 'error' } });
  const problems = await lintFromString({ source: JSON.stringify(body), config });
  expect(problems.map(({ ruleId, message, location }) => `${ruleId} ${location[0]?.pointer}: ${message}`)).toEqual([]);
  const fire = body.paths['/v1/apps/{app}/broadcasts'].post;
  expect(fire.requestBody.content['application/json'].schema.required).toEqual(['audience', 'message']);
});

test('/docs shows the routes, and loads nothing from other hosts', async () => {
  const [{ url }, page] = [await useStack({ workers: 0 }), await newPage()];
  const origins = new Set<string>();
  page.on('request', (request) => origins.add(new URL(request.url()).origin));
  await page.goto(`${url}/docs`);
  await page.getByText('Fire a broadcast', { exact: true }).click();
  await page.getByText('Roles: admin, editor, server.').waitFor();
  expect([...origins]).toEqual([url]);
});

test('the panel is served with a strict policy, and its assets are cached', async () => {
  const panelDir = mkdtempSync(join(tmpdir(), 'salvo-panel-'));
  onTestFinished(() => rmSync(panelDir, { recursive: true }));
  mkdirSync(join(panelDir, 'assets'));
  writeFileSync(join(panelDir, 'index.html'), '<h1>Panel</h1>');
  writeFileSync(join(panelDir, 'assets', 'main-1.js'), '');
  const { call } = await useStack({ workers: 0, api: { panelDir } });
  const page = await call('GET', '/', undefined, NO_KEY);
  expect([page.body, page.headers.get('cache-control')]).toEqual(['<h1>Panel</h1>', 'no-cache']);
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'self';(?!.*unsafe)/);
  expect((await call('GET', '/assets/main-1.js')).headers.get('cache-control')).toContain('immutable');
  expect((await call('GET', '/assets/main-0.js')).body).toMatchObject({ code: 'not-found' });
});
