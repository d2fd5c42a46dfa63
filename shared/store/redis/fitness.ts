// Whether a Redis can be trusted with Salvo's data. INFO tells all of it, and hosted services allow INFO.
import { Cluster, type Redis } from 'ioredis';
import { type Connection, mastersOf } from './connect.ts';
import { replyCode } from './faults.ts';

/** New work stops here, which leaves room for running work to end. */
const MEMORY_WATERMARK = 0.9;

export async function readInfo(server: Redis, section: string): Promise<Record<string, string>> {
  const lines = (await server.info(section)).split('\r\n');
  return Object.fromEntries(lines.map((line) => line.split(':', 2)));
}

/** Redis keeps its backlog for an hour after its last replica, or after it was one itself. */
function hadReplicaLately(info: Record<string, string>): boolean {
  return info.repl_backlog_active === '1';
}

function faultsIn(info: Record<string, string>, excusesFailover: boolean): string[] {
  const faults: string[] = [];
  if (Number.parseInt(info.redis_version ?? '', 10) < 7) {
    faults.push(`Redis ${info.redis_version} is too old. Use Redis 7.0 or later, or Valkey.`);
  }
  // The volatile policies count too: they would evict idempotency records and traces.
  if (info.maxmemory_policy && info.maxmemory_policy !== 'noeviction') {
    faults.push(
      `Redis's maxmemory-policy is ${info.maxmemory_policy}, which can delete Salvo's keys. Set it to noeviction.`,
    );
  }
  if (info.aof_enabled === '0' && !Number(info.connected_slaves) && !(excusesFailover && hadReplicaLately(info))) {
    faults.push(
      'Redis has neither an append-only file nor a replica, so a restart would lose subscribers and accepted ' +
        'broadcasts. Set `appendonly yes`, or add a replica.',
    );
  }
  return faults;
}

/**
 * What must change on this Redis, each with its fix. `excusesFailover` passes a master that has just lost its
 * replica: a node that could not start then would turn a failover into an outage.
 */
export async function redisFaults(redis: Connection, { excusesFailover = false } = {}): Promise<string[]> {
  const infos = await Promise.all(mastersOf(redis).map((server) => readInfo(server, 'default')));
  return [...new Set(infos.flatMap((info) => faultsIn(info, excusesFailover)))];
}

/** Whether this is one server whose restart loses nothing. One that refuses CONFIG is taken not to be. */
export async function syncsEveryWrite(redis: Connection): Promise<boolean> {
  if (redis instanceof Cluster) return false;
  const settings = await redis
    .config('GET', 'append*')
    .catch((error) => (replyCode(error) ? [] : Promise.reject(error)));
  return /appendonly,yes/.test(String(settings)) && /appendfsync,always/.test(String(settings));
}

/** Without one, Salvo cannot tell that Redis is nearly full. */
export async function hasMemoryLimit(redis: Connection): Promise<boolean> {
  const infos = await Promise.all(mastersOf(redis).map((server) => readInfo(server, 'memory')));
  return infos.every(({ maxmemory }) => maxmemory !== '0');
}

export async function isMemoryShort(redis: Connection): Promise<boolean> {
  const infos = await Promise.all(mastersOf(redis).map((server) => readInfo(server, 'memory')));
  return infos.some(
    ({ maxmemory, used_memory, mem_not_counted_for_evict = 0 }) =>
      Number(maxmemory) > 0 &&
      Number(used_memory) - Number(mem_not_counted_for_evict) > Number(maxmemory) * MEMORY_WATERMARK,
  );
}
