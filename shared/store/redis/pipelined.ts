import type { ChainableCommander } from 'ioredis';
import { type Connection, mastersOf } from './connect.ts';

/** The name of an ioredis method, a key, and the other arguments. */
export type Command = [name: string, key: string, ...args: unknown[]];

/**
 * Has the commands that `send` gives at once leave in one write. This costs far less than an ioredis pipeline, which
 * V8 keeps, with its replies, until a full collection.
 */
export function inOneWrite<Result>(redis: Connection, send: () => Result): Result {
  // A connection that was never opened has no stream.
  const streams = mastersOf(redis).map(({ stream }) => stream);
  for (const stream of streams) stream?.cork();
  try {
    return send();
  } finally {
    for (const stream of streams) stream?.uncork();
  }
}

/** Runs a pipeline, and gives its replies or its first error. */
export async function repliesTo<Reply>(pipeline: ChainableCommander): Promise<Reply[]> {
  return ((await pipeline.exec()) ?? []).map(([error, reply]) => {
    if (error) throw error;
    return reply as Reply;
  });
}

/** Runs commands on any hash tags, in order within each tag, and gives their replies. It is not atomic. */
export async function pipelined<Reply>(redis: Connection, commands: Command[]): Promise<Reply[]> {
  const positionsByTag = new Map<string, number[]>();
  commands.forEach(([, key], position) => {
    const tag = key.slice(0, key.indexOf('}'));
    if (!positionsByTag.get(tag)?.push(position)) positionsByTag.set(tag, [position]);
  });
  const replies = new Array<Reply>(commands.length);
  await Promise.all(
    [...positionsByTag.values()].map(async (positions) => {
      const pipeline = redis.pipeline(positions.map((position) => commands[position] as Command));
      (await repliesTo<Reply>(pipeline)).forEach((reply, at) => {
        replies[positions[at] as number] = reply;
      });
    }),
  );
  return replies;
}
