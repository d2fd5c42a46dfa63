// Runs the built `salvo` as a user would. `npm run build` comes first.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';

export const SALVO = fileURLToPath(new URL('../../dist/services/cli/main.js', import.meta.url));

export interface ProcessOptions {
  cwd?: string;
  /** Added to this process's variables, less its own SALVO_ ones. */
  env?: Record<string, string | undefined>;
  /** Standard input. Without it, the pipe stays open. */
  input?: string;
}

/** A folder that is removed when the running test ends. */
export function useFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'salvo-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

/** Starts a program in a process group of its own, and stops it when the running test ends. */
export function useProcess(program: string, args: string[], { cwd, env, input }: ProcessOptions = {}) {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('SALVO_')));
  const child = spawn(program, args, { cwd, env: { ...inherited, ...env }, detached: true });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  }
  // A program may end before its input is written. Its exit code and output then tell the test what happened.
  child.stdin.on('error', () => {});
  if (input !== undefined) child.stdin.end(input);
  const exited = once(child, 'exit');
  const closed = once(child, 'close');
  onTestFinished(async () => {
    if (child.kill()) await exited;
  });
  return {
    child,
    pid: child.pid as number,
    output,
    exited,
    /** The exit code and all output. */
    async result() {
      const [code] = await closed;
      return { code, ...output };
    },
    /** Waits for output that matches, and returns the first group. */
    async printed(pattern: RegExp) {
      await expect.poll(() => output.stdout + output.stderr).toMatch(pattern);
      return pattern.exec(output.stdout + output.stderr)?.[1] as string;
    },
  };
}

export function useSalvo(args: string[], options?: ProcessOptions) {
  return useProcess(process.execPath, [SALVO, ...args], options);
}

export function runSalvo(args: string[], options?: ProcessOptions) {
  return useSalvo(args, { input: '', ...options }).result();
}

/** Starts `serve`, `api` or `worker` on a free port, by default in one process, and waits until it is ready. */
export async function useServer(role: 'serve' | 'api' | 'worker', options: ProcessOptions = {}) {
  const server = useSalvo([role], { ...options, env: { SALVO_PORT: '0', SALVO_PROCESSES: '1', ...options.env } });
  return { ...server, url: await server.printed(/ready at (\S+)\n/) };
}

function listProcesses() {
  const lines = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' }).trim().split('\n');
  return lines
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state?.startsWith('Z'))
    .map(([pid, parent, , ...words]) => ({ pid: Number(pid), parent: Number(parent), command: words.join(' ') }));
}

/** The ids of a process's living children whose command line matches. */
export function childrenOf(parentPid: number, pattern = /./) {
  return listProcesses().flatMap(({ pid, parent, command }) =>
    parent === parentPid && pattern.test(command) ? pid : [],
  );
}

/** Those of `pids` that still run. */
export function stillRunning(pids: number[]) {
  return listProcesses().flatMap(({ pid }) => (pids.includes(pid) ? pid : []));
}
