import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { keys } from '../../shared/store/keys.ts';
import { lookUp, readTable } from '../../shared/store/redis/tables.ts';
import { Transaction } from '../../shared/store/redis/transaction.ts';
import { userScore } from '../../shared/store/subscribers/user-index.ts';
import { useStack } from '../support/stack.ts';

const [HASH, OTHER, SORTED] = [keys.tokens('a', 0), keys.attributes('a', 0), keys.users('a', 0)];
const fieldOf = (index) => hash('sha256', `${index}`, 'base64url').slice(0, 14);
const scoreOf = (index) => userScore(hash('sha1', `${index}`));
const range = (from, to) => Array.from({ length: to - from }, (_unused, offset) => from + offset);
const useRedis = async () => (await useStack({ workers: 0 })).store.redis;

function add(redis, indexes) {
  const step = new Transaction();
  for (const index of indexes) {
    step.claim(HASH, fieldOf(index), `${index}`).changeTable('ZADD', SORTED, scoreOf(index), `m${index}`);
  }
  return step.commit(redis, 'new-work');
}

test('a table finds every entry at every size, in buckets that a Redis with default settings packs', async () => {
  const redis = await useRedis();
  for (let size = 0, more = 1; size < 20_000; more = Math.ceil(more * 1.7)) {
    expect(await add(redis, range(size, size + more))).toBe(true);
    size += more;
    const all = range(0, size + 1);
    const expected = (prefix) => all.map((index) => (index < size ? `${prefix}${index}` : '')).join();
    expect((await lookUp(redis, HASH, all.map(fieldOf))).join()).toBe(expected(''));
    expect((await lookUp(redis, SORTED, all.map(scoreOf), true)).join()).toBe(expected('m'));
    for (const [head, count] of [
      [HASH, 'hlen'],
      [SORTED, 'zcard'],
    ]) {
      const sizes = await Promise.all((await redis.keys(`${head}:*`)).map((key) => redis[count](key)));
      expect(Math.max(...sizes)).toBeLessThanOrEqual(128);
      expect(sizes.length).toBeLessThanOrEqual(4 + size / 24);
    }
  }
});

test('entries that go are counted, so a table whose entries only change does not grow', async () => {
  const redis = await useRedis();
  for (let round = 0; round < 10; round++) {
    const indexes = range(100 * round, 100 * round + 100);
    await add(redis, indexes);
    const step = new Transaction();
    for (const index of indexes) {
      step.claim(HASH, fieldOf(index), '', `${index}`).changeTable('ZREM', SORTED, scoreOf(index), `m${index}`);
    }
    await step.commit(redis, 'running-work');
  }
  expect(await redis.keys('*:a:*:*')).toEqual([]);
  for (const head of [HASH, SORTED]) expect(await redis.hgetall(head)).toEqual({ size: '0', splits: '2' });
});

test('scores on the bounds of buckets are still found after the splits, and each bucket stays packed', async () => {
  const redis = await useRedis();
  const bounds = range(0, 256).map((part) => part * 2 ** 24 - 2 ** 31);
  const scores = bounds.flatMap((bound) => [bound, bound + 2 ** 24 - 1]).map(String);
  const step = new Transaction();
  for (const score of scores) step.changeTable('ZADD', SORTED, score, `b${score}`);
  await step.commit(redis, 'new-work');
  for (let size = 0; size < 10_000; size += 500) await add(redis, range(size, size + 500));
  expect(await lookUp(redis, SORTED, scores, true)).toEqual(scores.map((score) => `b${score}`));
  const encodings = await Promise.all((await redis.keys(`${SORTED}:*`)).map((key) => redis.object('ENCODING', key)));
  expect(new Set(encodings)).toEqual(new Set(['listpack']));
});

test('one score may have any number of members', async () => {
  const redis = await useRedis();
  const step = new Transaction();
  for (const index of range(0, 9000)) step.changeTable('ZADD', SORTED, '-7', `m${index}`);
  await step.commit(redis, 'new-work');
  expect((await lookUp(redis, SORTED, ['-7'], true))[0].split(' ')).toHaveLength(9000);
});

test('a table that grows while it is read gives each of its earlier entries once', async () => {
  const redis = await useRedis();
  let size = 5000;
  await add(redis, range(0, size));
  const read = [];
  for await (const entries of readTable(redis, HASH)) {
    read.push(...entries.map(([, value]) => Number(value)));
    if (size < 20_000) await add(redis, range(size, size + 5000));
    size += 5000;
  }
  expect(read.filter((index) => index < 5000).sort((one, other) => one - other)).toEqual(range(0, 5000));
});

test('a claim that fails takes back those before it, whether they made, replaced or removed an entry', async () => {
  const redis = await useRedis();
  await add(redis, [0, 1, 2]);
  const fields = range(0, 4).map(fieldOf);
  const claim = (last: string) =>
    new Transaction()
      .claim(OTHER, fields[3], 'made')
      .claim(HASH, fields[0], 'new', '0')
      .claim(HASH, fields[1], '', '1')
      .claim(HASH, fields[2], 'new', last)
      .commit(redis, 'new-work');
  const stored = async () => [
    ...(await lookUp(redis, HASH, fields.slice(0, 3))),
    ...(await lookUp(redis, OTHER, [fields[3]])),
  ];
  expect(await claim('wrong')).toBe(false);
  expect(await stored()).toEqual(['0', '1', '2', '']);
  expect(await claim('2')).toBe(true);
  expect(await stored()).toEqual(['new', '', 'new', 'made']);
});
