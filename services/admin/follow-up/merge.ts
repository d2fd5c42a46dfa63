import { isSame } from '../../../shared/domain/common/values.ts';

type Tree = Record<string, unknown>;

const isTree = (value: unknown): value is Tree => value instanceof Object;

/** Their version, with whatever I changed from the `base` that we both started from. */
export function merged<Value>(base: Value, mine: Value, theirs: Value): Value {
  if (isSame(mine, base)) return theirs;
  if (!isTree(base) || !isTree(mine) || !isTree(theirs)) return mine;
  const fields = Object.keys({ ...mine, ...theirs })
    .map((key) => [key, merged(base[key], mine[key], theirs[key])] as const)
    .filter(([, value]) => value !== undefined);
  return (Array.isArray(mine) ? fields.map(([, value]) => value) : Object.fromEntries(fields)) as Value;
}
