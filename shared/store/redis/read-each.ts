import type { Connection } from './connect.ts';
import { script } from './script.ts';

/** This keeps one script short, so that it never holds Redis up. */
const KEYS_PER_CALL = 2000;

const run = script<{ command: string; args: string[] }, string>('read-each', 'read');

/**
 * Runs one command on many keys of one hash tag, whose values hold no line break. `args` has as many for each key.
 * No value gives an empty reply.
 */
export async function readEach(
  redis: Connection,
  command: 'GETBIT' | 'HGET' | 'STRLEN',
  keys: string[],
  args: string[],
): Promise<string[]> {
  const arity = args.length / keys.length;
  const texts: string[] = [];
  for (let start = 0; start < keys.length; start += KEYS_PER_CALL) {
    const end = start + KEYS_PER_CALL;
    texts.push(await run(redis, keys.slice(start, end), { command, args: args.slice(start * arity, end * arity) }));
  }
  return keys.length === 0 ? [] : texts.join('\n').split('\n');
}
