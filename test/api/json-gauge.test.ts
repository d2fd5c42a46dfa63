import { expect, test } from 'vitest';
import { JsonGauge } from '../../services/api/http/json-gauge.ts';
import { fc } from '../support/seed.ts';

const text = fc.string({ unit: fc.constantFrom(...'"\\,:[]{}aé😀') });

test('text is never counted as values, wherever the body is cut into chunks', () => {
  fc.assert(
    fc.property(fc.array(text, { minLength: 1 }), fc.integer({ min: 1, max: 9 }), (texts, size) => {
      const body = Buffer.from(JSON.stringify(texts));
      const gauge = new JsonGauge();
      for (let at = 0; at < body.length; at += size) gauge.add(body.subarray(at, at + size));
      expect([gauge.values, gauge.refusal]).toEqual([texts.length, undefined]);
    }),
  );
});
