import { once } from 'node:events';
import { type ClientHttp2Session, type ClientSessionOptions, connect } from 'node:http2';
import { connect as connectTls } from 'node:tls';
import type { Server } from '../requests/obstacles.ts';
import { hostOf, tunnelTo } from '../requests/proxy.ts';

const KEEP_ALIVE_MS = 30_000;

/** The server speaks only HTTP/1.1. */
export class NotHttp2 extends Error {
  readonly code = 'NO_APPLICATION_PROTOCOL';
}

/** Opens a session, through the proxy if there is one. `signal` gives up the attempt. */
export async function dial(
  { origin, secureContext }: Server,
  signal: AbortSignal,
  options: ClientSessionOptions = {},
): Promise<ClientHttp2Session> {
  const url = new URL(origin);
  const socket = connectTls({
    ...hostOf(url),
    port: Number(url.port || 443),
    socket: await tunnelTo(url, signal),
    secureContext,
    ALPNProtocols: ['h2', 'http/1.1'],
  });
  try {
    await once(socket, 'secureConnect', { signal });
    if (socket.alpnProtocol !== 'h2') throw new NotHttp2();
  } catch (error) {
    socket.destroy();
    throw signal.aborted ? new Error('ETIMEDOUT') : error;
  }
  socket.setKeepAlive(true, KEEP_ALIVE_MS);
  return connect(origin, { ...options, createConnection: () => socket });
}
