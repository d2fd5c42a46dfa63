// A whole installation in real processes: Redis, `salvo api` and `salvo worker`s, which send to a strict simulator.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { appSettings, type SimulatorCredentials } from '../../services/simulator/credentials.ts';
import { type Simulator, startSimulator } from '../../services/simulator/simulator.ts';

const SALVO = fileURLToPath(new URL('../../dist/services/cli/main.js', import.meta.url));
export const ADMIN_KEY = 'chaos-admin-key-0123456789abcdef';
const PATIENCE_MS = 90_000;

/** Polls until `probe` gives something truthy, and returns it. */
export async function until<Found>(what: string, probe: () => Found | Promise<Found>) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`Gave up waiting until ${what}`);
}

export interface PlayOptions {
  credentials: SimulatorCredentials;
  seed: number;
  /** The `main.js` of the `salvo` to run. Default: this checkout's. */
  salvo?: string;
}

/** A figure that depends on the machine. Tests ignore its limit, and `npm run chaos` holds it to it. */
export interface Measure {
  name: string;
  value: number;
  limit?: number;
}

export type SalvoProcess = Awaited<ReturnType<Fleet['start']>>;

export class Fleet {
  readonly dir = mkdtempSync(join(tmpdir(), 'salvo-chaos-'));
  readonly credentials: SimulatorCredentials;
  /** A copy of the APNs key, which a scenario may spoil. */
  readonly keyFile = join(this.dir, 'AuthKey.p8');
  readonly workers: SalvoProcess[] = [];
  readonly measures: Measure[] = [];
  redisUrl = '';
  shards: number | undefined;
  url = '';
  /** Everything that the processes have printed. */
  log = '';
  /** The `main.js` from which processes are started. */
  salvo: string;
  private readonly configFile = join(this.dir, 'salvo.json');
  private readonly cleanups: (() => unknown)[] = [() => rmSync(this.dir, { recursive: true, force: true })];

  constructor(credentials: SimulatorCredentials, salvo = SALVO) {
    this.salvo = salvo;
    this.credentials = credentials;
    copyFileSync(credentials.apns.keyFile, this.keyFile);
  }

  /** The end of the log, without its lines of the level `info`. */
  get warnings() {
    return this.log.replace(/^(\{"level":30|Salvo.* is ready at ).*\n/gm, '').slice(-2000);
  }

  onClose(cleanup: () => unknown) {
    this.cleanups.push(cleanup);
  }

  async close() {
    for (let cleanup = this.cleanups.pop(); cleanup; cleanup = this.cleanups.pop()) await cleanup();
  }

  measure(name: string, value: number, limit?: number) {
    this.measures.push({ name, value: Math.round(value), limit });
  }

  async addSimulator(maxArrivals = 0) {
    const simulator = await startSimulator({ credentials: this.credentials, maxArrivals });
    this.onClose(simulator.close);
    return simulator;
  }

  /** An app that sends to `simulator`, each platform at up to `ratePerSecond`. */
  appFor(simulator: Simulator, ratePerSecond: number) {
    const { apns, fcm } = appSettings(this.credentials, simulator.url);
    return { apns: { ...apns, keyFile: this.keyFile, ratePerSecond }, fcm: { ...fcm, ratePerSecond } };
  }

  configure(apps: Record<string, object>, settings = {}) {
    writeFileSync(`${this.configFile}.new`, JSON.stringify({ apps, ...settings }));
    renameSync(`${this.configFile}.new`, this.configFile);
  }

  async start(role: 'api' | 'worker') {
    const env = {
      NODE_EXTRA_CA_CERTS: this.credentials.caFile,
      SALVO_CONFIG: this.configFile,
      SALVO_REDIS_URL: this.redisUrl,
      SALVO_SHARDS: this.shards?.toString(),
      SALVO_ADMIN_KEY: ADMIN_KEY,
      SALVO_PORT: '0',
      SALVO_PROCESSES: '1',
    };
    const child = spawn(process.execPath, [this.salvo, role], { cwd: this.dir, env });
    const closed = once(child, 'close');
    /** Gives the exit code. */
    const end = async (signal: NodeJS.Signals) => {
      child.kill(signal);
      return (await closed)[0];
    };
    this.onClose(() => end('SIGKILL'));
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        output += text;
        this.log += text;
      });
    }
    const url = await until(`salvo ${role} is ready`, () => {
      if (child.exitCode !== null) throw new Error(`salvo ${role} did not start:\n${output}`);
      return /ready at (\S+)\n/.exec(output)?.[1];
    });
    return { child, url, end };
  }

  async addWorker() {
    const worker = await this.start('worker');
    this.workers.push(worker);
    return worker;
  }

  /** One request. A path without a leading slash is under the app `news`, and a text body is NDJSON. */
  async request(method: string, path: string, body?: object | string, idempotencyKey = randomUUID()) {
    const type = typeof body === 'string' ? 'application/x-ndjson' : 'application/json';
    const reply = await fetch(this.url + (path.startsWith('/') ? path : `/v1/apps/news/${path}`), {
      method,
      headers: {
        authorization: `Bearer ${ADMIN_KEY}`,
        'idempotency-key': idempotencyKey,
        ...(body && { 'content-type': type }),
      },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    return { status: reply.status, body: JSON.parse((await reply.text()) || '{}') };
  }

  /** Repeats a request through 503s under one idempotency key, as a client should, and gives the reply's body. */
  async call(method: string, path: string, body?: object | string) {
    const key = randomUUID();
    return until(`${method} ${path} is answered`, async () => {
      const reply = await this.request(method, path, body, key);
      if (reply.status < 300) return reply.body;
      if (reply.status !== 503) throw new Error(`${method} ${path}: ${JSON.stringify(reply)}`);
    });
  }
}
