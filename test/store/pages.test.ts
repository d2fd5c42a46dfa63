import { expect, test } from 'vitest';
import { keys } from '../../shared/store/keys.ts';
import { PAGE_IDS, pageOf, readRows } from '../../shared/store/subscribers/pages.ts';
import { useStack } from '../support/stack.ts';

const PLACE = { app: 'a', platform: 'ios', shard: 0 } as const;
const KINDS = ['profiles', 'addresses'] as const;
const rowOf = (kind, id) => (id % 7 === 0 ? undefined : `${id}\t${kind} é`);

test.each([
  ['whole pages', 1],
  ['parts of pages', 10],
  ['a few rows of each page', 50],
  ['pages far apart', 3 * PAGE_IDS + 1],
])('%s give each row in the order asked, and nothing for a row that is gone', async (_name, step) => {
  const { redis } = (await useStack({ workers: 0 })).store;
  const ids = Array.from({ length: 2500 }, (_unused, index) => 1 + index * step).reverse();
  const writes = redis.pipeline();
  for (const kind of KINDS) {
    for (const id of ids.filter((id) => rowOf(kind, id))) {
      writes.hset(keys[kind](PLACE, pageOf(id)), id % PAGE_IDS, rowOf(kind, id));
    }
  }
  await writes.exec();
  expect(await readRows(redis, PLACE, ids, [...KINDS])).toEqual(KINDS.map((kind) => ids.map((id) => rowOf(kind, id))));
});
