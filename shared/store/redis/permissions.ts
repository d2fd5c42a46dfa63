// What a Redis user must be allowed. Asking up front beats a failure halfway through a script, which is never undone.
import { errorText } from '../../domain/common/errors.ts';
import { DOORBELL_CHANNEL, keys } from '../keys.ts';
import type { Connection } from './connect.ts';
import { replyCode } from './faults.ts';
import { script } from './script.ts';

/** The commands that take a key, by the number of further arguments with which each is valid. */
const KEY_COMMANDS = [
  'DEL EXISTS GET HGETALL HKEYS HLEN HVALS INCR LLEN LPOP MGET PERSIST PEXPIRETIME PTTL SCARD SMEMBERS SPOP STRLEN TYPE UNLINK ZCARD',
  'APPEND EXPIRE GETBIT HDEL HEXISTS HGET HMGET HSCAN INCRBY LPOS LPUSH PEXPIRE PEXPIREAT RPUSH SADD SET SETNX SISMEMBER SRANDMEMBER SREM SSCAN ZMSCORE ZREM ZSCAN ZSCORE',
  'BITCOUNT GETRANGE HINCRBY HSET HSETNX LRANGE LREM LTRIM SETBIT SETRANGE XRANGE XREVRANGE ZADD ZCOUNT ZINCRBY ZRANGE ZRANGEBYLEX ZRANGEBYSCORE ZREMRANGEBYLEX ZREMRANGEBYRANK ZREMRANGEBYSCORE ZREVRANGE ZREVRANGEBYLEX ZREVRANGEBYSCORE',
  'LINSERT XADD',
];
const OTHER_COMMANDS = [
  ['EVAL', '', '0'],
  ['EVALSHA', '', '0'],
  ['INFO'],
  ['SCAN', '0'],
  ['TIME'],
  ['WAIT', '0', '0'],
  ['MULTI'],
  ['EXEC'],
];
const CHANNEL_COMMANDS = [
  ['PUBLISH', DOORBELL_CHANNEL, ''],
  ['SUBSCRIBE', DOORBELL_CHANNEL],
];

const ALL_RULES = '~salvo:* &salvo:* +@all -@dangerous +info';

const refusedAmong = script<string[][], string[]>('refused', 'read');

function callsOn(key: string): string[][] {
  const onOneKey = KEY_COMMANDS.flatMap((names, count) =>
    names.split(' ').map((name) => [name, key, ...'0'.repeat(count)]),
  );
  return [...onOneKey, ['ZRANGESTORE', key, key, '0', '0']];
}

export const NEEDED_COMMANDS = [...callsOn(''), ...OTHER_COMMANDS, ...CHANNEL_COMMANDS].map(([name]) => name);

async function missingRules(redis: Connection): Promise<string[]> {
  const refused = (calls: string[][]): Promise<string[]> => refusedAmong(redis, [keys.format], calls);
  const [commands, onShards, onChannel] = await Promise.all([
    refused([...callsOn(keys.format), ...OTHER_COMMANDS]),
    refused(callsOn(keys.agenda(0))),
    refused(CHANNEL_COMMANDS),
  ]);
  const allow = (name: string): string => `+${name.toLowerCase()}`;
  return [
    ...(onShards.some((name) => !commands.includes(name)) ? ['~salvo:*'] : []),
    // Redis does not say whether the command or the channel is at fault.
    ...(onChannel.length > 0 ? ['&salvo:*', ...onChannel.map(allow)] : []),
    ...commands.map(allow),
  ];
}

/** Names what the user in the URL may not do, if anything. */
export async function permissionFault(redis: Connection): Promise<string | undefined> {
  const advice = `These ACL rules cover all that Salvo needs: ${ALL_RULES}`;
  try {
    const missing = await missingRules(redis);
    return missing.length > 0 ? `The Redis user lacks permissions. Add: ${missing.join(' ')}. ${advice}` : undefined;
  } catch (error) {
    if (!replyCode(error)) throw error;
    // Any other refusal is from an old Redis or the wrong kind of server, which later checks explain.
    return replyCode(error) === 'NOPERM'
      ? `The Redis user lacks permissions: ${errorText(error)}. ${advice}`
      : undefined;
  }
}
