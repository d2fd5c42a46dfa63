// A Redis server that Salvo, its replicas and its sentinel all reach through a relay, where faults are made.
import { freePort, HOST, type Server } from '../../../redis/servers.ts';
import type { Fleet } from '../../fleet.ts';
import { type Link, startRelay } from '../../relay.ts';
import type { ReplyLoss } from './reply-loss.ts';

/** A `cut` link is closed and cannot be made again. A `stalled` one looks well to the master, and delivers nothing. */
export type LinkFault = 'cut' | 'stall';

/** Clients put such words in what they store, and a Salvo that is left alone writes none. */
const CLIENT_WORDS = /h\d+-[pu]\d|Send \d+\./;

/** `start` gets the relay's port, which the server must announce as its own. */
export async function startNode<Kind extends Server>(
  fleet: Fleet,
  replyLoss: ReplyLoss,
  start: (publicPort: number) => Promise<Kind>,
) {
  const publicPort = await freePort();
  const server = await start(publicPort);
  // Both are by the replica's public port.
  const replicaLinks = new Map<number, Link>();
  const faults = new Map<number, LinkFault>();
  let writesInGap = 0;
  const applyFault = (port: number) => faults.has(port) && replicaLinks.get(port)?.[faults.get(port)]();

  const listen = () =>
    startRelay({ host: HOST, port: server.port }, publicPort, (words, link) => {
      if (faults.size > 0 && words.some((word) => CLIENT_WORDS.test(word))) writesInGap++;
      if (words[1] !== 'listening-port') return replyLoss.consider(words, link);
      replicaLinks.set(Number(words[2]), link);
      applyFault(Number(words[2]));
    });
  let relay = await listen();
  fleet.onClose(() => relay.close());

  return {
    ...server,
    publicPort,
    /** Nothing more reaches that replica while this server lives. */
    breakLink(replica: { publicPort: number }, fault: LinkFault) {
      faults.set(replica.publicPort, fault);
      applyFault(replica.publicPort);
    },
    /** How many of the clients' writes it has been sent since a link broke. */
    writesInGap: () => writesInGap,
    async kill() {
      relay.close();
      await server.kill();
      faults.clear();
      writesInGap = 0;
    },
    async startAgain(args: string[]) {
      await server.startAgain(args);
      relay = await listen();
    },
  };
}

export type Node<Kind extends Server = Server> = Awaited<ReturnType<typeof startNode<Kind>>>;
