// Plain masters and replicas, and an address that can be moved between them, as a hosted Redis's is.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { Redis } from 'ioredis';
import { expect, onTestFinished, vi } from 'vitest';
import { startRedis } from '../support/redis.ts';
import { freePort } from './servers.ts';

export const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

export async function useServer(...args) {
  const port = await freePort();
  const server = await startRedis(
    [`--bind 127.0.0.1 --port ${port} --repl-diskless-sync-delay 0`.split(' '), args].flat(),
  );
  const client = new Redis(server.socket).on('error', () => {});
  onTestFinished(() => {
    client.disconnect();
    return server.stop();
  });
  return { ...server, port, client };
}

/** It has acknowledged something. */
export async function useReplica(master) {
  const replica = await useServer('--replicaof', '127.0.0.1', String(master.port));
  await until(async () => {
    await master.client.incr('stream');
    await master.client.wait(9, 20);
    expect(await master.client.info()).toMatch(new RegExp(`port=${replica.port},state=online,offset=[1-9]`));
  });
  return replica;
}

/** New connections go to `target`. Those that are open stay until they are `cut`. */
export async function useAddress(target) {
  const sockets = [];
  const server = createServer((near) => {
    const far = connect(address.target.socket);
    for (const [one, other] of [
      [near, far],
      [far, near],
    ])
      one
        .on('error', () => {})
        .on('close', () => other.destroy())
        .pipe(other);
    sockets.push(near);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = {
    target,
    url: `redis://127.0.0.1:${server.address().port}`,
    cut: () => sockets.splice(0).map((socket) => socket.destroy()),
  };
  onTestFinished(() => {
    server.close();
    address.cut();
  });
  return address;
}
