// Puts hash tags of a single Redis back in time, as a failover does to one master's slots.
import { randomUUID } from 'node:crypto';
import type { Connection } from '../../shared/store/redis/connect.ts';

/** A copy lies under another name in the same Redis, so that taking it and putting it back are each one step. */
const COPY = `
  for _, key in ipairs(redis.call('KEYS', ARGV[2])) do redis.call('DEL', key) end
  for _, key in ipairs(redis.call('KEYS', ARGV[1] .. '*')) do
    redis.call('COPY', key, ARGV[3] .. string.sub(key, #ARGV[1] + 1))
  end`;

/**
 * Notes what `control` or a shard holds now, and gives the function that puts it back. The copies lie under `rewind:`,
 * and expire as their originals would.
 */
export async function markSlot(redis: Connection, tag: 'control' | number): Promise<() => Promise<void>> {
  const [live, copy] = [`salvo:{${tag}}:`, `rewind:${randomUUID()}:`];
  await redis.eval(COPY, 0, live, `${copy}*`, copy);
  return async () => void (await redis.eval(COPY, 0, copy, `${live}*`, live));
}
