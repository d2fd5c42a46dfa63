// The data folder: private, and with one owner at a time.
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { randomId } from '../../../shared/domain/common/digest.ts';
import { errorText, invalidField, SalvoError } from '../../../shared/domain/common/errors.ts';

/** A socket's whole path must fit in 104 bytes. */
const MAX_FOLDER_BYTES = 70;
const CLAIM_TRIES = 5;
const OWNER_SOCKET = /^owner-\w+\.sock$/;

export function makePrivate(dir: string): void {
  try {
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    chmodSync(dir, 0o700);
  } catch (error) {
    throw invalidField('SALVO_DATA_DIR', `cannot use ${dir}: ${errorText(error)}`);
  }
}

/** A path to the folder that is short enough for sockets. A deep folder gets a private link for this process. */
export function shortPathTo(dir: string): string {
  if (Buffer.byteLength(resolve(dir)) <= MAX_FOLDER_BYTES) return resolve(dir);
  const links = mkdtempSync('/tmp/salvo-link-');
  process.once('exit', () => rmSync(links, { recursive: true, force: true }));
  symlinkSync(resolve(dir), join(links, 'data'));
  return join(links, 'data');
}

/** A connection, or undefined if nothing listens there. */
export async function tryConnect(socketPath: string): Promise<Socket | undefined> {
  const socket = connect(socketPath);
  try {
    await once(socket, 'connect');
    return socket.on('error', () => {}).resume();
  } catch (error) {
    if (['ENOENT', 'ECONNREFUSED', 'ECONNRESET'].includes(Object(error).code)) return undefined;
    throw invalidField('SALVO_DATA_DIR', errorText(error));
  }
}

async function hasOtherOwner(dir: string, own: string): Promise<boolean> {
  for (const name of readdirSync(dir).filter((one) => OWNER_SOCKET.test(one) && one !== own)) {
    if ((await tryConnect(join(dir, name)))?.destroy()) return true;
    rmSync(join(dir, name), { force: true });
  }
  return false;
}

/**
 * Makes this process the folder's owner, and returns how to let go. An owner listens on a socket, which the kernel
 * closes even after `kill -9`. Each listens before it looks for others, so two can never both win.
 */
export async function claim(dir: string): Promise<() => void> {
  for (let tries = 0; tries < CLAIM_TRIES; tries++) {
    const own = `owner-${randomId()}.sock`;
    const server = createServer((socket) => socket.destroy());
    await once(server.listen(join(dir, own)), 'listening');
    if (!(await hasOtherOwner(dir, own))) return () => server.close();
    server.close();
    await sleep(Math.random() * 100);
  }
  throw new SalvoError(
    'conflict',
    'SALVO_DATA_DIR: another `salvo serve` is using this folder. Stop it, choose another folder, or add to it with ' +
      '`salvo worker` or `salvo api`.',
  );
}
