// The fields of a Push Kit message that a raw override may set. Huawei ignores those that it does not know.
import { z } from 'zod';
import { type JsonObject, parseOverride } from '../payloads/payload.ts';
import { categorySchema, MAX_TTL_SECONDS } from './settings.ts';

const text = z.string().nullish();

const clickAction = z
  .looseObject({
    type: z.literal([1, 2, 3]),
    intent: text,
    action: text,
    url: z.url({ protocol: /^https$/ }).nullish(),
  })
  .refine(({ type, intent, action }) => type !== 1 || intent || action, 'type 1 needs intent or action')
  .refine(({ type, url }) => type !== 2 || url, 'type 2 needs url');

const overrideSchema = z.strictObject({
  data: text,
  android: z
    .looseObject({
      category: categorySchema.nullish(),
      urgency: z.enum(['HIGH', 'NORMAL']).nullish(),
      collapse_key: z.int().min(-1).max(100).nullish(),
      ttl: z
        .string()
        .regex(/^\d+s$/, 'write seconds such as "3600s"')
        .refine((ttl) => Number.parseInt(ttl, 10) <= MAX_TTL_SECONDS, `at most "${MAX_TTL_SECONDS}s", which is 15 days`)
        .nullish(),
      data: text,
      notification: z.looseObject({ title: text, body: text, click_action: clickAction.optional() }).nullish(),
    })
    .optional(),
});

export function readOverride(raw: JsonObject): JsonObject {
  return parseOverride('huawei', overrideSchema, raw, 'an override may set only data and android');
}
