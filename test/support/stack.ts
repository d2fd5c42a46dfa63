// Real Redis, the simulator, the API and workers, all in the test's process, with a clock that the test can move.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, onTestFinished } from 'vitest';
import { buildApi } from '../../services/api/app.ts';
import { type SimulatorOptions, startSimulator } from '../../services/simulator/simulator.ts';
import { startWorker, type Worker } from '../../services/worker/worker.ts';
import { loadConfig } from '../../shared/config/config.ts';
import { parseInput } from '../../shared/domain/common/errors.ts';
import { canonicalToken, registrationSchema } from '../../shared/domain/readers/subscriber.ts';
import type { Status } from '../../shared/domain/reports/status.ts';
import { openStore } from '../../shared/store/store.ts';
import { changeSubscribers } from '../../shared/store/subscribers/change.ts';
import { startRedis } from './redis.ts';
import { appSettings, testCredentials } from './simulator.ts';

export { phones, tokenFor } from './tokens.ts';

export const ADMIN_KEY = 'test-admin-key-0123456789abcdef';

/** Polls slow down while the clock is left alone, since asking often costs more than the work that is waited for. */
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [10, 100];

/** When the next job is due, or nothing while a worker holds one. */
const NEXT_DUE_WHEN_IDLE = `
  if #redis.call('KEYS', '*-leases') > 0 then return nil end
  local first
  for _, key in ipairs(redis.call('KEYS', '*-due')) do
    first = math.min(first or math.huge, tonumber(redis.call('ZRANGE', key, 0, 0, 'WITHSCORES')[2]))
  end
  return first`;

type Settings = ReturnType<typeof appSettings>;

export interface StackOptions {
  /** The apps of the config file, given settings that point at the simulator. Default: `news` with all of them. */
  apps?: (settings: Settings) => Record<string, object>;
  workers?: number;
  shards?: number;
  /** Where the clock starts. It runs on from there. */
  at?: string;
  simulator?: Partial<SimulatorOptions>;
  api?: Partial<Parameters<typeof buildApi>[0]>;
  redisUrl?: string;
  redisArgs?: string[];
}

/** The caller closes it. Within a test, `useStack` does that. */
export async function startStack(options: StackOptions = {}) {
  const { apps = (settings) => ({ news: settings }), workers: workerCount = 1, shards = 2 } = options;
  const credentials = testCredentials();
  const [redis, simulator] = await Promise.all([
    options.redisUrl ? undefined : startRedis(options.redisArgs),
    startSimulator({ credentials, ...options.simulator }),
  ]);
  const dir = mkdtempSync(join(tmpdir(), 'salvo-stack-'));
  const configFile = join(dir, 'salvo.json');
  const load = (make: typeof apps) => {
    writeFileSync(configFile, JSON.stringify({ apps: make(appSettings(credentials, simulator.url)) }));
    return loadConfig(configFile);
  };
  let current = load(apps);
  const config = () => current;
  const logLines: string[] = [];
  const log = pino({ level: 'info' }, { write: (line) => logLines.push(line) });
  let shiftMs = options.at ? Date.parse(options.at) - Date.now() : 0;
  const redisUrl = options.redisUrl ?? (redis?.url as string);
  const store = await openStore({ url: redisUrl, log, shards, clockShiftMs: () => shiftMs });
  const api = await buildApi({ store, config, log, adminKey: ADMIN_KEY, ...options.api });
  const url = await api.listen({ host: '127.0.0.1', port: 0 });

  const workers: Worker[] = [];
  async function addWorker() {
    const worker = await startWorker({ store, config, log, group: 'test' });
    workers.push(worker);
    return worker;
  }
  /** Starts a worker with connections of its own. After its `kill`, Redis never hears from it again. */
  async function addMortalWorker() {
    const own = await openStore({ url: redisUrl, log, shards, clockShiftMs: () => shiftMs });
    const worker = await startWorker({ store: own, config, log, group: 'test' });
    const stop = () => worker.stop().then(() => own.close());
    workers.push({ id: worker.id, stop });
    function kill() {
      own.close();
      void stop();
    }
    return { stop, kill };
  }
  for (let count = 0; count < workerCount; count++) await addWorker();

  /** A path without a leading slash is under the app `news`. */
  async function call(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const reply = await fetch(url + (path.startsWith('/') ? path : `/v1/apps/news/${path}`), {
      method,
      headers: {
        authorization: `Bearer ${ADMIN_KEY}`,
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: body === undefined || typeof body === 'string' ? body : JSON.stringify(body),
    });
    const text = await reply.text();
    const isJson = /[/+]json\b/.test(reply.headers.get('content-type') ?? '');
    return { status: reply.status, headers: reply.headers, body: isJson ? JSON.parse(text) : text };
  }

  async function status(id: string, app = 'news'): Promise<Status> {
    const { body } = await call('GET', `/v1/apps/${app}/broadcasts/${id}`);
    const { matched, repeated: _repeated, ...parts } = body.counts as Status['counts'];
    expect(Object.values(parts).reduce((sum, count) => sum + count)).toBe(matched);
    return body;
  }

  /** Polls, checking each time that the counts add up, until the status passes the test. */
  async function until(id: string, passes: (status: Status) => unknown, app = 'news'): Promise<Status> {
    const deadline = Date.now() + 100_000;
    for (let pauseMs = FIRST_PAUSE_MS; ; ) {
      const shiftBefore = shiftMs;
      const latest = await status(id, app);
      if (await passes(latest)) return latest;
      if (Date.now() > deadline) throw new Error(`Gave up waiting at ${JSON.stringify(latest)}\n${logLines.join('')}`);
      pauseMs = shiftMs === shiftBefore ? Math.min(pauseMs * 1.25, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
  }

  /**
   * `until`, jumping over each wait for a retry. The clock never jumps under a job that a worker holds, where it would
   * make the lease lapse on a slow machine and not on a fast one.
   */
  function skipWaitsUntil(id: string, passes: (status: Status) => unknown): Promise<Status> {
    return until(id, async (latest) => {
      if (passes(latest)) return true;
      const dueAt = Number(await store.redis.eval(NEXT_DUE_WHEN_IDLE, 0));
      shiftMs += Math.max(0, dueAt - store.clock.now());
      return false;
    });
  }

  return {
    url,
    api,
    store,
    config,
    configFile,
    log,
    logLines,
    redis: redis as NonNullable<typeof redis>,
    redisUrl,
    simulator,
    workers,
    addWorker,
    addMortalWorker,
    call,
    status,
    until,
    skipWaitsUntil,
    finished: (id: string, app = 'news') => until(id, ({ finishedAt }) => finishedAt, app),
    reconfigure(make: typeof apps) {
      current = load(make);
    },
    /** Jumps to an instant, or forward by so many milliseconds. */
    moveClock(to: string | number) {
      shiftMs += typeof to === 'number' ? to : Date.parse(to) - store.clock.now();
    },
    /** Registers many subscribers at once, as `PUT /subscribers` would. */
    async register(subscribers: object[], app = 'news') {
      for (let start = 0; start < subscribers.length; start += 2000) {
        const changes = subscribers.slice(start, start + 2000).map((subscriber) => {
          const fields = parseInput(registrationSchema, subscriber);
          const token = canonicalToken(fields.platform, fields.token);
          return { kind: 'register' as const, platform: fields.platform, token, fields, byDevice: false };
        });
        await changeSubscribers(store, app, changes);
      }
    },
    /** Fires to everyone unless `broadcast` says otherwise, and gives the id. */
    async fire(broadcast: object = {}, app = 'news'): Promise<string> {
      const body = { audience: 'all', message: { title: 'Hello', body: 'World' }, ...broadcast };
      const reply = await call('POST', `/v1/apps/${app}/broadcasts`, body);
      expect(reply, JSON.stringify(reply.body)).toMatchObject({ status: 202 });
      return reply.body.id;
    },
    async close() {
      await Promise.all([api.close(), ...workers.map((worker) => worker.stop())]);
      store.close();
      await Promise.all([simulator.close(), redis?.stop()]);
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

export type Stack = Awaited<ReturnType<typeof startStack>>;

export async function useStack(options: StackOptions = {}) {
  const stack = await startStack(options);
  onTestFinished(() => stack.close());
  return stack;
}
