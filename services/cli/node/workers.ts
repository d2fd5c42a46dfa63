import { type ChildProcess, fork } from 'node:child_process';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { keepStreamTablesYoung } from '../../../shared/providers/http2/young-tables.ts';
import { EXIT } from '../process/exit.ts';
import { supervise } from '../process/supervise.ts';
import type { NodeContext } from './context.ts';
import { dropDeprecatedBindProperty } from './lean-bind.ts';
import { HEAP_FLAGS, MALLOC_ENV } from './tuning.ts';

/** Each patch of Node, with the major versions on which it has been tested and saves over 10% of a push's CPU. */
const PATCHES = [
  { apply: dropDeprecatedBindProperty, testedOn: [20, 22, 24] },
  { apply: keepStreamTablesYoung, testedOn: [20, 22, 24, 26] },
];

/** They change the whole process, so only one that runs a worker applies them. */
export function patchesFor(nodeVersion: string): (() => void)[] {
  return PATCHES.filter(({ testedOn }) => testedOn.includes(Number.parseInt(nodeVersion, 10))).map(
    ({ apply }) => apply,
  );
}

export async function workHere({ store, config, log, lifetime }: NodeContext, group: string): Promise<void> {
  const { startWorker } = await import('../../worker/worker.ts');
  lifetime.signal.throwIfAborted();
  for (const apply of patchesFor(process.versions.node)) apply();
  const starting = startWorker({ store, config, log, group });
  lifetime.addService(async () => (await starting.catch(() => undefined))?.stop());
  await starting;
}

/** Resolves when the process works. If it is killed before that, its replacement will. */
function untilWorking(child: ChildProcess): Promise<unknown> {
  return new Promise((resolve, reject) => {
    child.once('message', resolve).once('error', reject);
    child.once('exit', (code) => {
      if (!code) return resolve(code);
      reject(new SalvoError(code === EXIT.unavailable ? 'unavailable' : 'internal', 'A worker could not start.'));
    });
  });
}

export async function forkWorkers(
  { settings, log, lifetime }: NodeContext,
  group: string,
  moreEnv: NodeJS.ProcessEnv = {},
): Promise<void> {
  const env = {
    ...MALLOC_ENV,
    ...process.env,
    ...moreEnv,
    SALVO_CONFIG: settings.configFile,
    SALVO_REDIS_URL: settings.redisUrl,
    SALVO_LOG_LEVEL: settings.logLevel,
  };
  const execArgv = [...HEAP_FLAGS, ...process.execArgv];
  const launch = (): ChildProcess => fork(new URL('./worker-process.js', import.meta.url), [group], { env, execArgv });
  lifetime.signal.throwIfAborted();
  const workers = Array.from({ length: settings.processes }, () => supervise('a worker', launch, log, lifetime.signal));
  for (const { stop } of workers) lifetime.addService(stop);
  await Promise.all(workers.map(({ first }) => untilWorking(first)));
}

export function startWorkers(node: NodeContext, group: string): Promise<void> {
  return node.settings.processes === 1 ? workHere(node, group) : forkWorkers(node, group);
}
