// Passes connections on to Redis, and lets its caller interfere with each after any command.
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type NetConnectOpts, type Socket } from 'node:net';

export interface Link {
  /** Redis runs what it has been sent, and then the connection ends. `onLost` gets what the client never will. */
  loseReplies(onLost?: (replies: string) => void): void;
  /** The connection stays open, but nothing more from Redis arrives. */
  stall(): void;
  cut(): void;
}

/** The first whole command in `bytes`, which hold one character a byte, and its length. */
function readCommand(bytes: string) {
  // While a replica loads its master's data, it sends bare newlines.
  if (bytes.startsWith('\n')) return { words: [], length: 1 };
  let at = bytes.indexOf('\r\n') + 2;
  if (at === 1) return undefined;
  const words: string[] = [];
  for (let left = Number(bytes.slice(1, at)); left > 0; left--) {
    const start = bytes.indexOf('\r\n', at) + 2;
    const end = start + Number(bytes.slice(at + 1, start));
    if (start === 1 || end + 2 > bytes.length) return undefined;
    words.push(bytes.slice(start, end));
    at = end + 2;
  }
  return { words, length: at };
}

export async function startRelay(
  target: NetConnectOpts,
  port: number,
  onCommand: (words: string[], link: Link) => void,
) {
  function relay(client: Socket) {
    const redis = connect({ ...target, noDelay: true });
    let onReplies = (bytes: Buffer): unknown => client.write(bytes);
    const link: Link = {
      loseReplies(onLost) {
        onReplies = (bytes) => onLost?.(bytes.toString('latin1'));
        redis.end();
      },
      stall() {
        onReplies = () => {};
      },
      cut: () => void redis.destroy(),
    };
    let unread = '';
    client.setEncoding('latin1').on('data', (bytes) => {
      unread += bytes;
      for (let command = readCommand(unread); command && redis.writable; command = readCommand(unread)) {
        redis.write(unread.slice(0, command.length), 'latin1');
        unread = unread.slice(command.length);
        onCommand(command.words, link);
      }
    });
    redis.on('data', (bytes) => onReplies(bytes));
    redis.on('error', () => {}).on('close', () => client.destroySoon());
    client.on('error', () => {}).on('close', () => redis.destroy());
  }

  const server = createServer({ noDelay: true }, relay).listen(port, '127.0.0.1');
  await once(server, 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => void server.close() };
}
