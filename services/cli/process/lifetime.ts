// How a long-running command ends: on a signal or a failure, in order, and within five seconds.
import { setTimeout as sleep } from 'node:timers/promises';
import { errorText } from '../../../shared/domain/common/errors.ts';
import { fail } from './exit.ts';

/** A worker's own stop takes at most 4.5 s. */
const SERVICES_STOP_MS = 4600;
const STOP_MS = 4850;

type Stop = () => unknown;

export interface Lifetime {
  /** Aborts when the stop begins. */
  signal: AbortSignal;
  /** Services stop first, all at once. */
  addService(stop: Stop): void;
  /** What they stand on is released afterwards, the newest first. */
  addResource(release: Stop): void;
  /** Stops everything and exits, with the error if there is one. */
  end(error?: unknown): Promise<void>;
}

async function attempt(stop: Stop): Promise<void> {
  try {
    await stop();
  } catch (error) {
    console.error(`salvo: while stopping: ${errorText(error)}`);
  }
}

/** Runs `start`, and keeps what it started until a signal comes. A forked process also ends with its parent. */
export async function runUntilStopped(start: (lifetime: Lifetime) => Promise<void>): Promise<void> {
  const stopping = new AbortController();
  const [services, resources]: [Stop[], Stop[]] = [[], []];

  async function end(error?: unknown): Promise<void> {
    if (stopping.signal.aborted) return;
    stopping.abort();
    const exit = (): never => (error ? fail(error) : process.exit());
    setTimeout(exit, STOP_MS);
    await Promise.race([Promise.all(services.map(attempt)), sleep(SERVICES_STOP_MS)]);
    for (let release = resources.pop(); release; release = resources.pop()) await attempt(release);
    exit();
  }

  for (const event of ['SIGTERM', 'SIGINT', 'SIGHUP', 'disconnect']) process.on(event, () => end());
  process.off('uncaughtException', fail).on('uncaughtException', end);
  // A log reader that goes away must not end the service.
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners('error').on('error', () => {});
  if (process.connected === false) return end();
  await start({
    signal: stopping.signal,
    addService: (stop) => (stopping.signal.aborted ? resources : services).push(stop),
    addResource: (release) => resources.push(release),
    end,
  }).catch(end);
}
