import { describe, expect, test } from 'vitest';
import { filterFrom, groupOf } from '../../services/admin/audience/conditions.ts';
import { filterSchema } from '../../shared/domain/audiences/audience.ts';
import { compileFilter } from '../../shared/domain/audiences/filter.ts';
import { leadsOf, mayMatchOn } from '../../shared/domain/audiences/narrowing.ts';
import { dayOf } from '../../shared/domain/common/clock.ts';
import { drawer } from '../../shared/domain/common/digest.ts';
import { bestLocale, canonicalLocale, localeCovers } from '../../shared/domain/common/locale.ts';
import { isVersionRange, versionTest } from '../../shared/domain/common/version.ts';
import { chunkOf } from '../../shared/domain/packed/id-sets.ts';
import { decodeMark, decodeMarks, MAYBE, writeMarks } from '../../shared/domain/packed/marks.ts';
import { Profile, packRows, unpackRows } from '../../shared/domain/packed/rows.ts';
import { packTags } from '../../shared/domain/packed/tags.ts';
import { applyChange } from '../../shared/domain/readers/changes.ts';
import { filters, matches, subscribers, values } from '../support/audiences.ts';
import { fc } from '../support/seed.ts';

function recordOf(fields) {
  const registration = { ...fields, token: 'ab' };
  const change = {
    kind: 'register',
    platform: fields.platform,
    token: 'ab',
    fields: registration,
    byDevice: false,
  } as const;
  return applyChange(undefined, change, 1234);
}

test('a subscriber reads back from its rows as it was', () => {
  const texts = fc.dictionary(fc.string({ minLength: 1 }), fc.string({ unit: 'binary' }), { noNullPrototype: true });
  fc.assert(
    fc.property(subscribers, texts, (fields, tags) => {
      const record = recordOf({ ...fields, tags });
      expect(unpackRows(record.platform, packRows(17, record))).toEqual(record);
    }),
  );
});

const daysAgo = fc.constantFrom(undefined, 0, 1, 2, 30, 31);
const readers = fc
  .tuple(subscribers, fc.record({ attributes: values, firstSeen: daysAgo, lastSeen: daysAgo }))
  .map(([device, rest]) => ({ ...device, ...rest }));

test('a compiled filter agrees with a plain reading of it, and no shortcut loses a match', () => {
  const at = Date.parse('2027-03-05T23:59:00Z');
  const dayFrom = (days) => (days === undefined ? 0 : dayOf(at) - days);
  let matched = 0;
  fc.assert(
    fc.property(filters, readers, (filter, reader) => {
      const { attributes, firstSeen, lastSeen, ...fields } = reader;
      const days = { firstSeenDay: dayFrom(firstSeen), lastSeenDay: dayFrom(lastSeen) };
      const record = { ...recordOf(fields), ...days, packedAttributes: packTags(attributes) };
      const profile = new Profile(packRows(1, record).profile);
      const passes =
        compileFilter(filterSchema.parse(filter), { platform: fields.platform, at })(profile) === undefined;
      expect(passes).toBe(matches(filter, reader));
      if (!passes) return;
      matched++;
      expect(mayMatchOn(filter, fields.platform)).toBe(true);
      const leads = leadsOf(filter);
      if (leads) expect(matches({ any: [{ topics: leads.topics }, { userIds: leads.userIds }] }, reader)).toBe(true);
    }),
    { numRuns: 4000 },
  );
  expect(matched).toBeGreaterThan(500);
});

test("the panel's builder gives back a filter that selects the same readers", () => {
  // Typed values are text, which the matcher treats alike and the plain reading does not.
  const verdict = (filter, fields) =>
    !compileFilter(filter, { platform: fields.platform, at: 0 })(new Profile(packRows(1, recordOf(fields)).profile));
  fc.assert(
    fc.property(filters, subscribers, (filter, fields) => {
      const rebuilt = filterFrom(groupOf(filter));
      expect(verdict(rebuilt, fields)).toBe(verdict(filter, fields));
    }),
    { numRuns: 1000 },
  );
});

describe('versions', () => {
  test.each([
    ['>1.9', '1.10', true],
    ['>=4.2', '4.2', true],
    ['>=4.2', '4.2.0.7', true],
    ['<4.2', '4.2.0.7', false],
    ['4.2.0', '4.2.0.7', true],
    ['<=4.2.0', '4.2.0.7', true],
    ['>4.2.0', '4.2.0.7', false],
    ['>=4.2.0.7', '4.2.0.7', true],
    ['>=4.2.0.7', '4.2.0.6', false],
    ['>4.2.0.7', '4.2.1', true],
    ['^4.2', '4.10.2-beta.1', true],
    ['^4.2', '5.0.0', false],
    ['3.x || >=5', '4.1', false],
    ['1.2 - 1.4', '1.4.9', true],
    ['>=2024.1', '2024.03.01', true],
    ['*', '', false],
  ])('%s holds for "%s": %s', (range, version, holds) => expect(versionTest(range)(version)).toBe(holds));

  test.each(['', 'latest', '>=four', '4.2 or later', '>=4.2 ||'])('"%s" is no range', (text) =>
    expect(isVersionRange(text)).toBe(false),
  );
});

describe('locales', () => {
  const offered = ['en-US', 'pt', 'zh-Hant', 'zh-Hans', 'nb', 'ru'];

  test.each([
    ['en_US', 'en-US'],
    ['en_GB@rg=dezzzz', 'en-US'],
    ['pt-BR', 'pt'],
    ['zh-TW', 'zh-Hant'],
    ['zh_CN_#Hans', 'zh-Hans'],
    ['no', 'nb'],
    ['da', undefined],
    ['be', undefined],
    ['fr', undefined],
  ])('%s reads %s', (reader, best) => expect(bestLocale(canonicalLocale(reader), offered)).toBe(best));

  test('a filter covers the narrower locales of its language', () => {
    expect(['pt', 'pt-BR', 'es'].map((reader) => localeCovers('pt', reader))).toEqual([true, true, false]);
    expect(['pt', 'pt-BR', 'pt-PT'].map((reader) => localeCovers('pt-BR', reader))).toEqual([false, true, false]);
    expect(['zh-TW', 'zh-CN'].map((reader) => localeCovers('zh-Hant', reader))).toEqual([true, false]);
  });

  test.each(['English', 'e', 'en US', ''])('"%s" is refused', (text) => expect(canonicalLocale(text)).toBeUndefined());
});

test('draws are even, and independent between seeds', () => {
  const [first, second] = [drawer('one'), drawer('two')];
  const ids = Array.from({ length: 100_000 }, (_unused, id) => id);
  const tenth = ids.filter((id) => first(id) < 10);
  expect(Math.abs(tenth.length - 10_000)).toBeLessThan(400);
  expect(Math.abs(tenth.filter((id) => second(id) < 50).length - tenth.length / 2)).toBeLessThan(200);
});

describe('marks', () => {
  test('give each id its latest label, and remember that a push may have left', () => {
    const run = fc.tuple(fc.oneof(fc.nat(60), fc.integer({ min: 16_370, max: 16_390 }), fc.nat(40_000)), fc.nat(6));
    const write = fc.tuple(fc.constantFrom('sent', 'invalid:Unregistered', 'deferred:1', MAYBE), fc.array(run));
    fc.assert(
      fc.property(fc.array(write, { maxLength: 5 }), (writes) => {
        const [logs, latest] = [new Map<number, string>(), new Map<number, string>()];
        const left = new Set<number>();
        for (const [label, runs] of writes) {
          const ids = [
            ...new Set(runs.flatMap(([first, more]) => [...Array(more + 1).keys()].map((step) => first + step))),
          ];
          writeMarks(logs, label, ids);
          for (const id of ids) {
            if (label !== MAYBE) latest.set(id, label);
            if (label === MAYBE || label === 'sent') left.add(id);
          }
        }
        for (const id of [...latest.keys(), ...left].flatMap((known) => [known, known + 1, Math.max(0, known - 1)])) {
          const log = logs.get(chunkOf(id)) ?? '';
          const mark = { label: latest.get(id), mayHaveArrived: left.has(id) && latest.get(id) !== 'sent' };
          expect([decodeMark(log, id), decodeMarks(log)(id)]).toEqual([mark, mark]);
        }
      }),
    );
  });

  test('take about a byte a push when every third subscriber gets one', () => {
    const logs = new Map<number, string>();
    writeMarks(
      logs,
      'sent',
      Array.from({ length: 1000 }, (_unused, index) => index * 3),
    );
    expect(logs.get(0).length).toBeLessThan(1020);
  });
});
