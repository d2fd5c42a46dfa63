// What a released Salvo stored must open whole.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { Redis } from 'ioredis';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { allows, hasStarted, stateOf } from '../../shared/domain/broadcasts/lifecycle.ts';
import { restoreBackup } from '../../shared/store/backup/restore.ts';
import { surveyBackup } from '../../shared/store/backup/survey.ts';
import { readBroadcasts, readMessages } from '../../shared/store/broadcasts/broadcasts.ts';
import { keys } from '../../shared/store/keys.ts';
import { migrate } from '../../shared/store/migrations/migrate.ts';
import { STEPS } from '../../shared/store/migrations/steps.ts';
import { useEmptyRedis } from '../support/backup.ts';
import { contentsOf } from '../support/contents.ts';
import { readdresser, useRedisWith, useWebhookOf } from '../support/dumps.ts';
import { expectEveryPushOnce, expectStoredDataWhole, FORMAT_1, useUpgradedStack } from '../support/format-1.ts';
import { expectFormat2Whole, FORMAT_2 } from '../support/format-2.ts';
import { useFolder } from '../support/process.ts';
import { useStack } from '../support/stack.ts';
import { silent, useDatabase } from './upgrading.ts';

test('format 1 opens whole, and its waiting pushes and webhooks go out once', async () => {
  const { webhook, ofType } = await useWebhookOf(FORMAT_1);
  const stack = await useStack({
    at: FORMAT_1.at,
    redisUrl: (await useRedisWith(FORMAT_1, webhook.url)).url,
    apps: (settings) => ({ news: { ...settings, webhooks: [webhook] } }),
  });
  const { ids, keyedPushes, keyedBroadcast, subscribers } = FORMAT_1;
  expect(stack.logLines.join('')).toContain('now in format 3');
  await expectStoredDataWhole(stack);

  const repeat = async (path, body, key) => (await stack.call('POST', path, body, { 'idempotency-key': key })).body;
  expect(await repeat('pushes', keyedPushes, 'order-1')).toMatchObject({ id: ids.keyedPushes });
  expect(await repeat('broadcasts', keyedBroadcast, 'story-1')).toMatchObject({ id: ids.unstarted });
  await expectEveryPushOnce(stack);

  const finished = () => ofType('broadcast.finished').map(({ id }) => id);
  await expect.poll(() => finished().length).toBe(11);
  expect(new Set(finished()).size).toBe(11);
  await expect.poll(() => JSON.stringify(ofType('tokens.retired'))).toContain(subscribers.dead.token);
});

test('the text of a push that format 1 marked is not known, since an edit left no trace', async () => {
  const db = await useDatabase((await useRedisWith(FORMAT_1)).url);
  await migrate(db, silent);
  const started = (await readBroadcasts(db, 'news', Object.values(FORMAT_1.ids))).filter(hasStarted);
  expect(started.length).toBeGreaterThan(0);
  for (const { id, message } of started) {
    expect((await readMessages(db, 'news', [id])).get(id)).toEqual([undefined, message]);
  }
});

test('format 2 opens whole, and all that waits in it goes out once', async () => {
  await expectFormat2Whole(async (webhookUrl) => (await useRedisWith(FORMAT_2, webhookUrl)).url);
});

test('so does a backup of format 2', async () => {
  async function restore(webhookUrl) {
    const { redis, url } = await useEmptyRedis();
    const text = gunzipSync(readFileSync('test/fixtures/format-2.salvo')).toString();
    // Its keys expire by the real clock.
    const later = (_all, at) => `"expiresAt":${Number(at) + Date.now() - FORMAT_2.writtenAt + 600_000}`;
    const file = join(useFolder(), 'backup');
    writeFileSync(file, gzipSync(readdresser(FORMAT_2, webhookUrl)(text).replace(/"expiresAt":(\d+)/g, later)));
    await restoreBackup(redis, await surveyBackup(file, 3), { wasStopped: true });
    return url;
  }
  await expectFormat2Whole(restore, { isRestored: true });
});

test('each phase of format 2 keeps its state, and a correction still spares the variants that it did not change', async () => {
  const db = await useDatabase((await useRedisWith(FORMAT_2)).url, FORMAT_2);
  const phases = {
    review: ['review', false, false],
    postponedReview: ['review', false, true],
    lateReview: ['review', true, false],
    pausedReview: ['review', true, true],
    postponed: ['paused', false, true],
    paused: ['paused', true, true],
    withdrawn: ['cancelled', false, false],
    cancelling: ['cancelled', true, false],
  };
  const audience = { filter: {}, except: { group: 'received', ids: ['test'], variants: ['A'] } };
  for (const phase of Object.keys(phases)) {
    const [state, parts] = [{ phase, revision: 0 }, { audience }].map((value) => JSON.stringify(value));
    await db.redis.hset(keys.broadcast('news', phase), { state, parts });
  }
  await migrate(db, silent);
  const records = await readBroadcasts(db, 'news', Object.keys(phases));
  expect(records.map((one) => [stateOf(one), hasStarted(one), allows(one, 'resume')])).toEqual(Object.values(phases));
  expect(records[0].audience).toEqual({ filter: {}, earlier: ['test'], skipsUnchanged: true });
});

test('of nodes that start together one migrates, and the others wait for it', async () => {
  const { url } = await useRedisWith(FORMAT_1);
  const [first, second] = [await useDatabase(url), await useDatabase(url)];
  const lines = [];
  const log = pino({}, { write: (line) => lines.push(line) });
  let runs = 0;
  const run = async () => {
    await expect.poll(() => lines.join('')).toContain('Another node is upgrading');
    runs++;
  };
  const runsSeen = [first, second].map((db) => migrate(db, log, { 3: [{ name: 'slow', run }] }).then(() => runs));
  expect(await Promise.all(runsSeen)).toEqual([1, 1]);
});

test('a walk goes on from its last batch, and a finished step is not run again', async () => {
  const db = await useDatabase((await useRedisWith(FORMAT_1)).url);
  const names = Array.from({ length: 5000 }, (_unused, index) => `salvo:walked:${index}`);
  await db.redis.mset(names.flatMap((name) => [name, '']));
  const visited = [];
  let [firstRuns, batches] = [0, 0];
  const visit = async (batch) => (++batches === 3 ? Promise.reject(new Error('cut off')) : visited.push(...batch));
  const steps = {
    2: [{ name: 'first', run: async () => void firstRuns++ }],
    3: [{ name: 'second', run: ({ walk }) => walk('salvo:walked:*', visit) }],
  };
  await expect(migrate(db, silent, steps)).rejects.toThrow('cut off');
  await migrate(db, silent, steps);
  expect([firstRuns, new Set(visited).size]).toEqual([1, 5000]);
  expect(visited.length).toBeLessThan(6000);
});

test.each([
  ['format 1', { version: 1 }, ['to 2', 'to 3']],
  ['an upgrade that 0.2.0 did not end', { version: 2, migratingSince: 1 }, ['to 2', 'to 3']],
  ['format 2', { version: 2 }, ['to 3']],
])('%s gets the steps that it lacks, also after a cut', async (_name, format, wanted) => {
  const db = await useDatabase((await useRedisWith(FORMAT_1)).url);
  await db.redis.hset(keys.format, format);
  const ran = [];
  const stepsThat = (run) => Object.fromEntries([2, 3].map((to) => [to, [{ name: `to ${to}`, run: () => run(to) }]]));
  const cutting = stepsThat(() => Promise.reject(new Error('cut off')));
  await expect(migrate(db, silent, cutting)).rejects.toThrow('cut off');
  const noting = stepsThat(async (to) => ran.push(`to ${to}`));
  await migrate(db, silent, noting);
  expect(ran).toEqual(wanted);
  expect(await db.redis.hmget(keys.format, 'version', 'migratingFrom', 'migratingSince')).toEqual(['3', null, null]);
});

test('an app that has erased users, and has no attributes, looks its users up from then on', async () => {
  const db = await useDatabase((await useRedisWith(FORMAT_2)).url, FORMAT_2);
  await db.redis.set(keys.hasErasures('plain'), 1);
  await migrate(db, silent);
  expect(await db.redis.exists(keys.hasUsers('plain'))).toBe(1);
});

test('no two steps have one name, under which their progress is kept', () => {
  const names = Object.values(STEPS).flatMap((steps) => steps.map(({ name }) => name));
  expect(names).toEqual([...new Set(names)]);
});

test('the version is raised first, and no step runs while an old node is connected', async () => {
  const server = await useRedisWith(FORMAT_1);
  const oldNode = new Redis(server.socket, { connectionName: 'salvo' });
  await oldNode.ping();
  const lines = [];
  const log = pino({}, { write: (line) => lines.push(line) });
  const statuses = [];
  const step = { name: 'look', run: async () => void statuses.push(oldNode.stream.writable) };
  const migrating = migrate(await useDatabase(server.url), log, { 3: [step] });
  await expect.poll(() => lines.join('')).toContain('Waiting for nodes of the older Salvo');
  expect(await oldNode.hget(keys.format, 'version')).toBe('3');
  oldNode.disconnect();
  await migrating;
  expect(statuses).toEqual([false]);
});

test("an old node's apps are paused until it has gone, and one that was paused stays so", async () => {
  const server = await useRedisWith(FORMAT_2);
  const oldNode = new Redis(server.socket, { connectionName: 'salvo' });
  await oldNode.multi().zadd(keys.heartbeats, 1, 'old').sadd(keys.pausedApps, 'capped').exec();
  const db = await useDatabase(server.url, FORMAT_2);
  const migrating = migrate(db, silent);
  await expect.poll(() => oldNode.hget(keys.format, 'version')).toBe('3');
  expect((await oldNode.smembers(keys.pausedApps)).sort()).toEqual(['capped', 'merging', 'news', 'shop']);
  oldNode.disconnect();
  await migrating;
  expect(await db.redis.smembers(keys.pausedApps)).toEqual(['capped']);
});

test('a second start changes nothing', async () => {
  const { store, redisUrl } = await useUpgradedStack({ workers: 0 });
  const before = await contentsOf(store.redis);
  expect((await useStack({ redisUrl, workers: 0 })).logLines.join('')).not.toContain('Upgrading');
  expect(await contentsOf(store.redis)).toMatchObject(before);
});
