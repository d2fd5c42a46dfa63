// The Redis that `salvo serve` runs when it is given none.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { findOnPath, installLine, REDIS } from '../../../scripts/system-packages.js';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import type { Lifetime } from '../process/lifetime.ts';
import { supervise } from '../process/supervise.ts';
import type { Settings } from '../settings.ts';
import { claim, makePrivate, shortPathTo, tryConnect } from './folder.ts';

const SOCKET = 'redis.sock';
const LEFTOVER_STOP_MS = 30_000;
const POLL_MS = 5;

/** No TCP port, and a write is on disk before it is acknowledged. Paths are relative to the data folder. */
const REDIS_SETTINGS = {
  port: '0',
  unixsocket: SOCKET,
  unixsocketperm: '600',
  pidfile: 'redis.pid',
  appendonly: 'yes',
  appendfsync: 'always',
  save: '',
  // Tokens hardly compress, and trying slows each rewrite of the file.
  rdbcompression: 'no',
  'maxmemory-policy': 'noeviction',
  // Keeps a page packed although its rows hold tokens and tags.
  'hash-max-listpack-value': '512',
  loglevel: 'warning',
};

/** Half of what the machine or its container has: a rewrite of the append-only file can need as much again. */
function defaultMaxMemory(): string {
  return String(Math.floor(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2));
}

/** Ends a Redis that outlived a killed owner. Its connections close only once its files are complete. */
async function stopLeftover(socketPath: string, log: Logger): Promise<void> {
  const socket = await tryConnect(socketPath);
  if (!socket) return;
  log.info('replacing the local Redis that an earlier run left behind');
  const closed = new Promise((resolve) => socket.once('close', resolve).write('SHUTDOWN\r\n'));
  if ((await Promise.race([closed, sleep(LEFTOVER_STOP_MS, 'stuck', { ref: false })])) !== 'stuck') return;
  throw new SalvoError(
    'unavailable',
    'A Redis from an earlier run does not stop. End the process whose id is in redis.pid in SALVO_DATA_DIR.',
  );
}

/** Starts the folder's Redis, keeps it running for the lifetime, and returns its URL. */
export async function startLocalRedis(
  dataDir: string,
  log: Logger,
  lifetime: Lifetime,
  maxmemory = defaultMaxMemory(),
): Promise<string> {
  const program = redisProgram();
  makePrivate(dataDir);
  const dir = shortPathTo(dataDir);
  const socketPath = join(dir, SOCKET);
  lifetime.addResource(await claim(dir));
  await stopLeftover(socketPath, log);
  lifetime.signal.throwIfAborted();

  const settings = { ...REDIS_SETTINGS, maxmemory };
  let lastLine = '';
  let isServing = false;
  function launch(): ChildProcess {
    const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
    // Its own process group keeps Ctrl-C from ending it before the workers have recorded their last outcomes.
    const child = spawn(program, args, { cwd: dataDir, detached: true, stdio: ['ignore', 'pipe', 'inherit'] });
    createInterface(child.stdout as Readable).on('line', (line) => {
      if (!line) return;
      lastLine = line.replace(/^.*? # /, '');
      // Redis logs its start and its stop as warnings too.
      log[isServing && !lifetime.signal.aborted ? 'warn' : 'debug'](`local Redis: ${lastLine}`);
    });
    return child;
  }
  const { first, stop } = supervise('the local Redis', launch, log, lifetime.signal);
  lifetime.addResource(stop);

  const died = once(first, 'close').then(() => {
    throw new SalvoError('unavailable', `The local Redis did not start in ${dataDir}. ${lastLine}`);
  });
  await Promise.race([died, untilLoaded(socketPath, lifetime.signal)]);
  isServing = true;
  return `unix://${socketPath}`;
}

/** Redis answers LOADING until it has read its append-only file. */
async function untilLoaded(socketPath: string, signal: AbortSignal): Promise<void> {
  for (;;) {
    const socket = await tryConnect(socketPath);
    const reply =
      socket && (await new Promise((resolve) => socket.on('data', resolve).on('close', resolve).write('PING\r\n')));
    socket?.destroy();
    if (String(reply).startsWith('+PONG')) return;
    await sleep(POLL_MS, undefined, { signal });
  }
}

/** The Redis of a command that starts none: SALVO_REDIS_URL, or the one that runs in the data folder. */
export async function findRedis({ redisUrl, dataDir }: Settings): Promise<string> {
  const url = redisUrl ?? (await runningLocalRedis(dataDir));
  if (url) return url;
  throw new SalvoError(
    'unavailable',
    `No Redis is running in ${dataDir}. Set SALVO_REDIS_URL, or start \`salvo serve\` with the same SALVO_DATA_DIR.`,
  );
}

export async function runningLocalRedis(dataDir: string): Promise<string | undefined> {
  const socketPath = join(shortPathTo(dataDir), SOCKET);
  return (await tryConnect(socketPath))?.destroy() && `unix://${socketPath}`;
}

/** The Redis or Valkey server on PATH. Salvo installs nothing itself. */
export function redisProgram(): string {
  const program = findOnPath(REDIS.programs);
  if (program) return program;
  const line = installLine(REDIS);
  const advice = line ? `Run \`${line}\`` : 'Install Redis 7 or later, or Valkey';
  throw new SalvoError(
    'unavailable',
    `Neither redis-server nor valkey-server is on PATH. ${advice}, or set SALVO_REDIS_URL.`,
  );
}
