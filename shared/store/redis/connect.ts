import type { TLSSocket } from 'node:tls';
import { Cluster, type Command, Redis, type RedisOptions } from 'ioredis';
import { errorText, SalvoError } from '../../domain/common/errors.ts';
import { isOutage, noteUnanswered, replyCode, throughOutage } from './faults.ts';
import { sentinelTls, tlsFor } from './tls.ts';

export type Connection = Redis | Cluster;

/** Shown by CLIENT LIST, where it tells this Salvo's connections from those of a Salvo with an older format. */
export const CONNECTION_NAME = 'salvo-3';
const CONNECTION_CLOSED = 'Connection is closed.';
const CLUSTER_DOWN = 'a node answers, but the cluster is down, as when a master is missing';
const COMMAND_TIMEOUT_MS = 2500;
const CONNECT_TIMEOUT_MS = 10_000;
const reconnectDelayMs = (attempt: number): number => Math.min(attempt * 50, 500);

// Commands fail at once while Redis is away, and none is resent unseen: each caller decides whether to try again.
const FAIL_FAST = {
  commandTimeout: COMMAND_TIMEOUT_MS,
  autoResendUnfulfilledCommands: false,
  maxRetriesPerRequest: 0,
  // A server that vanished without closing the socket is noticed by its silence.
  socketTimeout: 2 * COMMAND_TIMEOUT_MS,
} satisfies RedisOptions;

const MULTI_HOST =
  /^(rediss?)\+(cluster|sentinel):\/\/(?:([^:@]*)(?::(.*))?@)?([^/?]+)(?:\/([^/?]*))?(?:\/(\d+))?(\?.*)?$/;

/** Lets `isOutage` know this connection's faults. */
function watched<Client extends Connection>(redis: Client): Client {
  const send = redis.sendCommand.bind(redis);
  const pipeline = redis.pipeline.bind(redis);
  redis.sendCommand = ((...args: Parameters<typeof send>) => {
    noteUnanswered(args[0]);
    return Reflect.apply(send, redis, args);
  }) as Client['sendCommand'];
  redis.pipeline = (commands) => {
    const made = pipeline(commands);
    noteUnanswered(made as unknown as Command);
    return made;
  };
  return redis;
}

/**
 * A cluster's client sends a command again if its connection closes, although it may have run. It goes by the error's
 * words, so a command that has left gets others. One that never left, or that Redis redirects, is still tried again.
 */
function neverResending(node: Redis): Redis {
  const send = node.sendCommand.bind(node);
  node.sendCommand = (command, stream) => {
    // Before that, a command is only queued, and comes here again.
    if (node.status === 'ready') {
      const { reject } = command;
      command.reject = (error) => {
        command.reject = reject;
        const isLost = error.message === CONNECTION_CLOSED;
        reject.call(command, isLost ? new Error('The connection closed before Redis answered.') : error);
      };
    }
    return send(command, stream);
  };
  return node;
}

function hostOf(url: string): string {
  return new URL(url).hostname.replace(/^\[|\]$/g, '');
}

function create(url: string): Connection {
  const single = {
    ...FAIL_FAST,
    connectionName: CONNECTION_NAME,
    lazyConnect: true,
    enableOfflineQueue: false,
    autoResubscribe: false,
    retryStrategy: reconnectDelayMs,
    // After a failover the old master is a replica.
    reconnectOnError: (error: Error) => replyCode(error) === 'READONLY',
  };
  if (url.startsWith('unix://')) return new Redis({ ...single, path: url.slice('unix://'.length) });
  if (/^rediss?:\/\//.test(url) && URL.canParse(url)) {
    return new Redis(url, url.startsWith('rediss') ? { ...single, tls: tlsFor(hostOf(url)) } : single);
  }

  const [, scheme, kind, user, secret, hosts, name, db, query] = MULTI_HOST.exec(url) ?? [];
  if (!hosts?.split(',').every((host) => URL.canParse(`tcp://${host}`)) || (kind === 'sentinel' && !name)) {
    throw new SalvoError(
      'invalid-input',
      'SALVO_REDIS_URL: write redis://host:port, rediss://host:port, redis+cluster://host:port,host:port ' +
        'or redis+sentinel://host:port,host:port/name',
    );
  }
  const nodes = hosts.split(',').map((host) => ({
    host: hostOf(`tcp://${host}`),
    port: Number(new URL(`tcp://${host}`).port) || (kind === 'cluster' ? 6379 : 26379),
  }));
  const usesTls = scheme === 'rediss';
  const firstHost = nodes[0]?.host as string;
  const login = {
    username: user ? decodeURIComponent(user) : undefined,
    password: secret ? decodeURIComponent(secret) : undefined,
  };
  if (kind === 'cluster') {
    return new Cluster(nodes, {
      lazyConnect: true,
      enableOfflineQueue: false,
      clusterRetryStrategy: reconnectDelayMs,
      maxRedirections: 8,
      slotsRefreshInterval: 2000,
      // Certificates name hosts, so addresses must not take their place.
      dnsLookup: (hostname, found) => found(null, hostname),
      redisOptions: { ...FAIL_FAST, ...login, connectionName: CONNECTION_NAME },
    }).on('+node', (node: Redis) => {
      // A node has not connected yet, and the connections for pub/sub and for the slots copy its options.
      if (usesTls) node.options.tls = tlsFor(node.options.host as string, firstHost);
      neverResending(watched(node));
    });
  }
  const options = new URLSearchParams(query);
  return new Redis({
    ...single,
    ...login,
    sentinels: nodes,
    name,
    db: Number(db ?? 0),
    failoverDetector: true,
    sentinelRetryStrategy: reconnectDelayMs,
    sentinelUsername: options.get('sentinelUsername') ?? undefined,
    sentinelPassword: options.get('sentinelPassword') ?? login.password,
    ...(usesTls && sentinelTls(firstHost)),
  });
}

/** Connects, waiting a while for a Redis that is still starting. Afterwards the connection renews itself. */
export async function connect(url: string, onError: (error: Error) => void): Promise<Connection> {
  const redis = watched(create(url));
  let lastError: unknown = 'no answer';
  return new Promise((resolve, reject) => {
    const giveUp = (): void => {
      clearTimeout(timer);
      redis.disconnect();
      const address = url.replace(/\/\/.*@/, '//').replace(/\?.*/, '');
      const advice = 'Start Redis, or correct SALVO_REDIS_URL.';
      reject(new SalvoError('unavailable', `Cannot use Redis at ${address}: ${errorText(lastError)}. ${advice}`));
    };
    let timer = setTimeout(giveUp, CONNECT_TIMEOUT_MS);
    const onEarlyError = (error: Error & { lastNodeError?: Error }): void => {
      lastError = error.lastNodeError ?? error;
      if (/WRONGPASS|NOAUTH|certificate/.test(errorText(lastError))) giveUp();
    };
    redis.on('error', onEarlyError);
    // Loading a large append-only file can take minutes, and is no reason to give up.
    const stayWhileLoading = (): void => {
      clearTimeout(timer);
      timer = setTimeout(() => (redis.status === 'connect' ? stayWhileLoading() : giveUp()), CONNECT_TIMEOUT_MS);
    };
    redis.once('connect', stayWhileLoading);
    // ioredis gives no error for a cluster in the state `fail`, and only connects again.
    if (redis instanceof Cluster) redis.once('connect', () => (lastError = CLUSTER_DOWN));
    redis.once('ready', () => {
      clearTimeout(timer);
      redis.off('error', onEarlyError).on('error', onError);
      resolve(redis);
    });
    redis.connect().catch(() => {});
  });
}

/** Repeats a step of a start for as long as `connect` waits, since a failover drops new connections too. */
export function whileStarting<Result>(step: () => Promise<Result>): Promise<Result> {
  return throughOutage(step, AbortSignal.timeout(CONNECT_TIMEOUT_MS)).catch((error) => {
    if (!isOutage(error)) throw error;
    throw new SalvoError('unavailable', 'Redis stopped answering while Salvo was starting. Start Salvo again.');
  });
}

/**
 * A second connection to the server that `server` is using, which is not renewed. It asks no sentinel, since they may be
 * away or may already name another master.
 */
export function connectBeside(server: Redis): Redis {
  const options: RedisOptions = { retryStrategy: null, enableOfflineQueue: true };
  if (server.options.sentinels) {
    const { remoteAddress: host, remotePort: port, servername } = server.stream as TLSSocket;
    if (!host) throw new Error(CONNECTION_CLOSED);
    const tls = server.options.tls && tlsFor(host, servername || host);
    Object.assign(options, { sentinels: undefined, Connector: undefined, host, port, tls });
  }
  return server.duplicate(options).on('error', () => {});
}

/** The servers that hold data. */
export function mastersOf(redis: Connection): Redis[] {
  return redis instanceof Cluster ? redis.nodes('master') : [redis];
}
