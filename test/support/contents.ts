import { scanKeys } from '../../shared/store/redis/scan.ts';

/** On a cluster, KEYS would ask just one master, at random. */
export async function keysLike(redis, pattern: string) {
  const found = [];
  for await (const { keys } of scanKeys(redis, pattern)) found.push(...keys);
  return [...new Set(found)];
}

/** Every key of the data with its value, in a form that two Redises can be compared by. */
export async function contentsOf(redis) {
  const readers = {
    async string(key) {
      const text = (await redis.getBuffer(key)).toString('latin1');
      // Requests append to this index at the same time, so its lines are a set, which its readers sort.
      return key.includes(':personal-index:') ? text.split('\n').sort() : text;
    },
    hash: (key) => redis.hgetall(key),
    set: async (key) => (await redis.smembers(key)).sort(),
    zset: async (key) => (await redis.zrange(key, 0, -1, 'WITHSCORES')).flat(),
    list: (key) => redis.lrange(key, 0, -1),
    stream: (key) => redis.xrange(key, '-', '+'),
  };
  const read = async (key) => {
    const [type, ttl] = await Promise.all([redis.type(key), redis.pttl(key)]);
    return [key, { value: await readers[type](key), expires: ttl > 0 }];
  };
  const names = (await redis.keys('*')).filter((key) => !key.endsWith('}:master'));
  return Object.fromEntries(await Promise.all(names.map(read)));
}
