import { expect, test } from 'vitest';
import { packRows, unpackRows } from '../../shared/domain/packed/rows.ts';
import { packTags, tagIn, unpackTags } from '../../shared/domain/packed/tags.ts';
import { applyChange } from '../../shared/domain/readers/changes.ts';
import type { SubscriberRecord } from '../../shared/domain/readers/record.ts';
import { fc } from '../support/seed.ts';

test('packed tags give back each value with its type', () => {
  const text = fc.oneof(
    fc.constantFrom('', 'a', '1', 'true', '\x1fa\x1e', '\t', '\ud83d'),
    fc.string({ unit: 'binary' }),
  );
  const keys = ['a', 'aa', 'b a', '1', '__proto__', 'constructor', '語'];
  const entries = fc.array(fc.tuple(fc.constantFrom(...keys), fc.oneof(text, fc.integer(), fc.boolean())));
  fc.assert(
    fc.property(entries, (pairs) => {
      const packed = packTags(Object.fromEntries(pairs));
      expect(new Map(Object.entries(unpackTags(packed)))).toEqual(new Map(pairs));
      for (const key of keys) expect(tagIn(packed, key)).toBe(new Map(pairs).get(key));
    }),
  );
});

test('through stored rows, a tag holds what a registration last gave it, or else what an import did while its user stays', () => {
  const name = fc.constantFrom('a', 'b', 'c');
  const step = fc.record({
    kind: fc.constantFrom('register', 'import', 'import', 'overwrite'),
    tags: fc.dictionary(name, fc.option(fc.nat(3)), { noNullPrototype: true }),
    userId: fc.constantFrom(undefined, null, 'u', 'v'),
    topics: fc.option(fc.uniqueArray(name), { nil: undefined, freq: 2 }),
    removeTopics: fc.uniqueArray(name),
  });
  const sorted = (record) => ({
    ...record,
    ownTags: record.ownTags.toSorted(),
    ownTopics: record.ownTopics.toSorted(),
  });
  fc.assert(
    fc.property(fc.array(step), (steps) => {
      const [tags, own] = [new Map(), new Set()];
      let [user, isUserOwn, cameWithUser] = [null, false, false];
      let record: SubscriberRecord | undefined;
      for (const [turn, { kind, ...fields }] of steps.entries()) {
        const change = {
          kind: kind === 'register' ? kind : 'import',
          platform: 'ios',
          token: 'ab',
          active: true,
          fields,
        };
        const after = applyChange(record, { ...change, overwrite: kind === 'overwrite' }, 1e12 + turn);
        record = unpackRows('ios', packRows(1, after));
        expect(sorted(record)).toEqual(sorted(after));
        const { userId } = fields;
        const imported = () => [...tags].filter(([key, value]) => value !== null && !own.has(key));
        const hadUsersTags = cameWithUser ? imported() : [];
        for (const key of Object.keys(fields.tags)) {
          if (kind === 'register') own.add(key);
          if (kind === 'overwrite') own.delete(key);
        }
        if (userId !== undefined && kind !== 'import') isUserOwn = kind === 'register';
        if (userId !== undefined && userId !== user && (kind === 'register' || !isUserOwn)) {
          for (const [key] of hadUsersTags) if (!own.has(key)) tags.delete(key);
          [user, cameWithUser] = [userId, false];
        }
        for (const [key, value] of Object.entries(fields.tags)) {
          if (kind === 'register' || (!own.has(key) && (!userId || userId === user))) tags.set(key, value);
        }
        cameWithUser = imported().length > 0 && (cameWithUser || (kind !== 'register' && !!user && userId === user));
        expect(record.tags).toEqual(Object.fromEntries([...tags].filter(([, value]) => value !== null)));
      }
    }),
    { numRuns: 300 },
  );
});
