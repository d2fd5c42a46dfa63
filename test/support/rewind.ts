// Puts hash tags of a single Redis back in time, as a failover does to one master's slots.

import { randomUUID } from 'node:crypto';
import { keys } from '../../shared/store/keys.ts';
import type { Connection } from '../../shared/store/redis/connect.ts';

/** A copy lies under another name in the same Redis, so that taking it and putting it back are each one step. */
const COPY = `
  for _, key in ipairs(redis.call('KEYS', ARGV[2])) do redis.call('DEL', key) end
  for _, key in ipairs(redis.call('KEYS', ARGV[1] .. '*')) do
    redis.call('COPY', key, ARGV[3] .. string.sub(key, #ARGV[1] + 1))
  end`;

/** The slot's time in doubt grows, as it does when Salvo notices a new master. */
const DOUBT = `
  redis.call('HINCRBY', ARGV[4], 'doubtMs', ARGV[5])`;

/**
 * Notes what `control` or a shard holds now, and gives the function that puts it back. The copies lie under `rewind:`,
 * and expire as their originals would.
 */
export async function markSlot(redis: Connection, tag: 'control' | number): Promise<() => Promise<void>> {
  const [live, copy] = [`salvo:{${tag}}:`, `rewind:${randomUUID()}:`];
  await redis.eval(COPY, 0, live, `${copy}*`, copy);
  const markedAt = Date.now();
  return async () => {
    await redis.eval(COPY + DOUBT, 0, copy, `${live}*`, live, keys.master(tag), Date.now() - markedAt + 1000);
  };
}
