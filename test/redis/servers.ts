// Redis Cluster and Sentinel in real processes, with passwords and by default TLS on every link.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { type Fleet, until } from '../chaos/fleet.ts';
import { spawnRedis } from '../support/redis.ts';

export const HOST = '127.0.0.1';
const PASSWORD = 'p@ss/w:rd?';
const SENTINEL_PASSWORD = 'other&secret';
const SLOTS = 16_384;
/** Until a test wants a failover, so that a busy machine never causes one. */
export const PATIENT_MS = 60_000;
export const IMPATIENT_MS = 1500;

export const LOGIN = `:${encodeURIComponent(PASSWORD)}@`;

const PORTS_EACH = 2000;
/** Each test worker has its own block, below the range that outgoing connections use. */
const FIRST_PORT = 12_000 + PORTS_EACH * Number(process.env.VITEST_POOL_ID ?? 0);
let portTurn = randomInt(PORTS_EACH);

/** Ports are given out in turn, so that none is given again before its server has bound it. */
export async function freePort(): Promise<number> {
  const port = FIRST_PORT + (portTurn++ % PORTS_EACH);
  const server = createServer().listen(port, HOST);
  const isFree = await once(server, 'listening').catch(() => false);
  await new Promise((resolve) => server.close(resolve));
  return isFree ? port : freePort();
}

interface ServerOptions {
  password?: string;
  isSentinel?: boolean;
  hasTls?: boolean;
}

/** `lines` go into its config file. */
export async function startServer(fleet: Fleet, lines: string[], options: ServerOptions = {}) {
  const { password = PASSWORD, isSentinel = false, hasTls = true } = options;
  const { caFile, server, apns } = fleet.credentials;
  const [port, dir] = [await freePort(), mkdtempSync(join(fleet.dir, 'redis-'))];
  const tls = [
    `port 0\ntls-port ${port}\ntls-replication yes\ntls-auth-clients no\ntls-ca-cert-file "${caFile}"`,
    `tls-cert-file "${server.certFile}"\ntls-key-file "${server.keyFile}"`,
    `tls-client-cert-file "${apns.certFile}"\ntls-client-key-file "${apns.certKeyFile}"`,
  ];
  const settings = [
    `bind ${HOST}\nrequirepass "${password}"`,
    ...(hasTls ? tls : [`port ${port}`]),
    isSentinel ? '' : `masterauth "${password}"\nsave ""\nrepl-diskless-sync-delay 0`,
  ];
  writeFileSync(join(dir, 'redis.conf'), [...settings, ...lines, ''].join('\n'));
  const start = (args: string[]) => spawnRedis(['redis.conf', ...args, ...(isSentinel ? ['--sentinel'] : [])], dir);
  let running = await start([]);
  const kill = () => running.kill();
  fleet.onClose(kill);
  const reach = { host: HOST, port, password, tls: hasTls ? {} : undefined, retryStrategy: () => 50 };
  const client = new Redis({ ...reach, protocol: 2, maxRetriesPerRequest: 200 }).on('error', () => {});
  fleet.onClose(() => client.disconnect());
  /** After a kill, with `args` on top of its config file. */
  const startAgain = async (args: string[]) => {
    running = await start(args);
  };
  return { port, address: `${HOST}:${port}`, client, kill, startAgain };
}

export type Server = Awaited<ReturnType<typeof startServer>>;

export async function replicationOffset({ client }: Server) {
  return Number(/master_repl_offset:(\d+)/.exec(await client.info('replication'))?.[1]);
}

export async function isMaster({ client }: Server) {
  return (await client.info('replication')).includes('role:master');
}

/** Waits until the replica has all that the master has now. */
export async function caughtUp(master: Server, replica: Server) {
  await until('the replica is online', async () => (await master.client.info()).includes('state=online'));
  const goal = await replicationOffset(master);
  await until('the replica has caught up', async () => (await replicationOffset(replica)) >= goal);
}

/** A sentinel with a password of its own, which knows the master at `port` as `main`. */
export async function watchMaster(fleet: Fleet, port: number, hasTls = true) {
  const watch = [`monitor main ${HOST} ${port} 1`, `auth-pass main "${PASSWORD}"`, 'failover-timeout main 5000'];
  const lines = [...watch, `down-after-milliseconds main ${PATIENT_MS}`].map((line) => `sentinel ${line}`);
  const { client, address } = await startServer(fleet, lines, {
    password: SENTINEL_PASSWORD,
    isSentinel: true,
    hasTls,
  });
  const ask = async (...args: (string | number)[]) => String(await client.call('SENTINEL', ...args));
  const query = `sentinelPassword=${encodeURIComponent(SENTINEL_PASSWORD)}`;
  return {
    url: `redis${hasTls ? 's' : ''}+sentinel://${LOGIN}${address}/main?${query}`,
    ask,
    /** Whether the sentinel has switched to the master at this port. */
    names: async (port: number) => (await ask('MASTER', 'main')).includes(`,port,${port},`),
  };
}

/** A master and its replica, neither with an append-only file, and a sentinel. */
export async function startSentinel(fleet: Fleet, hasTls = true) {
  const master = await startServer(fleet, [], { hasTls });
  const replica = await startServer(fleet, [`replicaof ${HOST} ${master.port}`], { hasTls });
  await caughtUp(master, replica);
  const { url, ask, names } = await watchMaster(fleet, master.port, hasTls);
  await until('the sentinel knows the replica', async () => /link-status,ok/.test(await ask('REPLICAS', 'main')));
  return {
    url,
    master,
    replica,
    async failOver() {
      await master.kill();
      await ask('SET', 'main', 'down-after-milliseconds', String(IMPATIENT_MS));
      // Clients drop their connections once more at the switch, about a second after the promotion.
      await until('the sentinel names the new master', () => names(replica.port));
    },
  };
}

export async function startClusterNode(fleet: Fleet, lines = ['appendonly yes'], hasTls = true) {
  const busPort = await freePort();
  const settings = `cluster-enabled yes\ntls-cluster ${hasTls ? 'yes' : 'no'}\ncluster-port ${busPort}`;
  const server = await startServer(fleet, [settings, `cluster-node-timeout ${PATIENT_MS}`, ...lines], { hasTls });
  const cluster = (...args: (string | number)[]) => server.client.call('CLUSTER', ...args);
  return { ...server, busPort, cluster, id: String(await cluster('MYID')) };
}

export type ClusterNode = Awaited<ReturnType<typeof startClusterNode>>;

export function setNodeTimeouts(nodes: Server[], ms: number) {
  return Promise.all(nodes.map(({ client }) => client.config('SET', 'cluster-node-timeout', ms)));
}

/** Waits until every node's answer to `CLUSTER command` matches. */
export function allSay(nodes: ClusterNode[], what: string, command: string, pattern: RegExp) {
  return until(what, async () =>
    (await Promise.all(nodes.map((node) => node.cluster(command)))).every(pattern.test, pattern),
  );
}

/** Joins the nodes, and shares the slots among `masters`. It gives a way to find the master that a slot was given to. */
export async function formCluster(nodes: ClusterNode[], masters: ClusterNode[]) {
  const firstSlot = (position: number) => Math.ceil((position * SLOTS) / masters.length);
  for (const [position, { cluster }] of masters.entries()) {
    await cluster('SET-CONFIG-EPOCH', position + 1);
    await cluster('ADDSLOTSRANGE', firstSlot(position), firstSlot(position + 1) - 1);
  }
  for (const node of nodes) for (const { port, busPort } of nodes) await node.cluster('MEET', HOST, port, busPort);
  await allSay(nodes, 'the cluster has formed', 'INFO', /cluster_state:ok/);
  return (slot: number) => masters.findLast((_master, position) => firstSlot(position) <= slot);
}

/** Three masters, and a replica of the one that holds `guardedKey`. */
export async function startCluster(fleet: Fleet, guardedKey: string) {
  const nodes = await Promise.all([0, 1, 2, 3].map(() => startClusterNode(fleet)));
  const [replica, ...masters] = nodes;
  const slotOf = async (key: string) => Number(await replica.cluster('KEYSLOT', key));
  const firstOwner = await formCluster(nodes, masters);
  const master = firstOwner(await slotOf(guardedKey));
  await replica.cluster('REPLICATE', master.id);
  await caughtUp(master, replica);
  await allSay(nodes, 'all know the replica', 'NODES', /slave/);

  return {
    url: `rediss+cluster://${LOGIN}${masters.map(({ address }) => address).join(',')}`,
    nodes,
    survivors: nodes.filter((node) => node !== master),
    /** Moves the slot of `key` to another master, and runs `halfWay` while both hold some of its keys. */
    async migrate(key: string, halfWay: () => Promise<unknown>) {
      const slot = await slotOf(key);
      const from = firstOwner(slot);
      const to = masters.find((node) => node !== from);
      const keysLeft = async () => (await from.cluster('GETKEYSINSLOT', slot, 1e6)) as string[];
      const move = (keys: string[]) =>
        from.client.call('MIGRATE', HOST, to.port, '', 0, 30_000, 'AUTH', PASSWORD, 'KEYS', ...keys);
      await to.cluster('SETSLOT', slot, 'IMPORTING', from.id);
      await from.cluster('SETSLOT', slot, 'MIGRATING', to.id);
      await move((await keysLeft()).filter((_key, position) => position % 2 === 0));
      await halfWay();
      await move(await keysLeft());
      for (const node of new Set([to, from, ...masters])) await node.cluster('SETSLOT', slot, 'NODE', to.id);
    },
    async failOver() {
      await caughtUp(master, replica);
      await master.kill();
      await replica.client.config('SET', 'cluster-replica-validity-factor', 0);
      await setNodeTimeouts(this.survivors, IMPATIENT_MS);
      await until('the replica is promoted', () => isMaster(replica));
      await setNodeTimeouts(this.survivors, PATIENT_MS);
    },
  };
}
