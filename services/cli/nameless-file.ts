// Writes a file that has no name until it is whole, so the system itself removes it if the process is killed.
import { spawnSync } from 'node:child_process';
import { closeSync, constants, createReadStream, createWriteStream, fsyncSync, openSync, rmSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';

const OWNER_ONLY = 0o600;
/** Linux's flag for such a file, which Node has no constant for. */
const O_TMPFILE = 0o20000000 | constants.O_DIRECTORY;

function openNameless(partial: string): number {
  try {
    if (process.platform === 'linux') return openSync(dirname(partial), O_TMPFILE | constants.O_RDWR, OWNER_ONLY);
  } catch {
    // Some file systems lack it. Any other fault comes up again below.
  }
  const file = openSync(partial, 'wx+', OWNER_ONLY);
  rmSync(partial);
  return file;
}

/** Only a file from O_TMPFILE can be linked, and Node's own `link` would not follow the descriptor to it. */
function link(file: number, path: string): boolean {
  fsyncSync(file);
  const stdio = ['ignore', 'ignore', 'ignore', file] as const;
  return spawnSync('ln', ['-Lf', '--', '/proc/self/fd/3', path], { stdio: [...stdio] }).status === 0;
}

async function copy(file: number, partial: string, path: string): Promise<void> {
  process.once('exit', () => rmSync(partial, { force: true }));
  await pipeline(
    createReadStream('', { fd: file, start: 0, autoClose: false }),
    createWriteStream(partial, { flags: 'wx', mode: OWNER_ONLY, flush: true }),
  );
  await rename(partial, path);
}

/** It replaces any file at `path`, in one step. */
export async function writeNameless(path: string, fill: (file: Writable) => Promise<void>): Promise<void> {
  const partial = `${path}.${process.pid}.partial`;
  const file = openNameless(partial);
  // After a failure, the stream that is destroyed closes the descriptor.
  await fill(createWriteStream('', { fd: file, autoClose: false }));
  if (process.platform !== 'linux' || !link(file, path)) await copy(file, partial, path);
  closeSync(file);
}
