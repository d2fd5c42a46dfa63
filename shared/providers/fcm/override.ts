// The fields of an FCM v1 message that a raw override may set.
import { z } from 'zod';
import { MAX_TTL_SECONDS } from '../../domain/broadcasts/broadcast.ts';
import { isJsonObject, type JsonObject, parseOverride } from '../payloads/payload.ts';

export function isReservedKey(key: string): boolean {
  return /^(from$|message_type$|collapse_key$|google|gcm)/.test(key);
}

/** FCM reads `channelId` as `channel_id`. One spelling lets an override replace what Salvo built. */
function snakeCased(value: unknown): unknown {
  if (!isJsonObject(value)) return value;
  const snake = (key: string): string => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [snake(key), inner]));
}

/** Every field is optional, and `null` removes it. */
function fields(shape: Record<string, z.ZodType>): z.ZodType {
  const optional = Object.entries(shape).map(([key, schema]) => [key, schema.nullish()]);
  return z.preprocess(snakeCased, z.strictObject(Object.fromEntries(optional)));
}

function each(schema: z.ZodType, names: string): Record<string, z.ZodType> {
  return Object.fromEntries(names.split(' ').map((name) => [name, schema]));
}

function oneOf(names: string): z.ZodType {
  return z.string().regex(new RegExp(`^(${names.replaceAll(' ', '|')})$`, 'i'), `use one of: ${names}`);
}

const text = z.string('FCM takes only text here; put it in quotes');
const strings = z.record(z.string(), text.nullable());
const anyObject = z.record(z.string(), z.unknown());
const duration = text.regex(/^\d+(\.\d{1,9})?s$/, 'write seconds such as "3600s"');
const data = z.record(
  z.string().refine((key) => !isReservedKey(key) && key !== 'salvo', 'this key is reserved; use another'),
  text.nullable(),
);

const androidNotification = fields({
  ...each(text, 'title body icon sound tag click_action body_loc_key title_loc_key channel_id ticker image'),
  ...each(z.array(text), 'body_loc_args title_loc_args'),
  ...each(z.boolean(), 'sticky local_only default_sound default_vibrate_timings default_light_settings'),
  bypass_proxy_notification: z.boolean(),
  color: text.regex(/^#[0-9a-f]{6}$/i, 'write a colour as #rrggbb'),
  event_time: z.iso.datetime({ offset: true }),
  notification_priority: oneOf('PRIORITY_MIN PRIORITY_LOW PRIORITY_DEFAULT PRIORITY_HIGH PRIORITY_MAX'),
  notification_count: z.int().min(0),
  vibrate_timings: z.array(duration),
  visibility: oneOf('PRIVATE PUBLIC SECRET'),
  proxy: oneOf('ALLOW DENY IF_PRIORITY_LOWERED'),
  light_settings: fields({
    color: fields(each(z.number().min(0).max(1), 'red green blue alpha')),
    ...each(duration, 'light_on_duration light_off_duration'),
  }),
});

const analytics = { analytics_label: text.regex(/^[\w.~%-]{1,50}$/, 'use up to 50 letters, digits and -_.~%') };

const overrideSchema = fields({
  ...each(z.never('Salvo sets the target; remove this and use the audience'), 'token fid topic condition'),
  data,
  notification: fields(each(text, 'title body image')),
  fcm_options: fields(analytics),
  android: fields({
    ...each(text, 'collapse_key restricted_package_name'),
    ...each(z.boolean(), 'direct_boot_ok bandwidth_constrained_ok restricted_satellite_ok'),
    priority: oneOf('normal high'),
    ttl: duration.refine(
      (ttl) => Number.parseFloat(ttl) <= MAX_TTL_SECONDS,
      `at most "${MAX_TTL_SECONDS}s", which is 28 days`,
    ),
    data,
    notification: androidNotification,
    fcm_options: fields(analytics),
  }),
  apns: fields({
    headers: strings,
    payload: anyObject,
    live_activity_token: text,
    fcm_options: fields({ ...analytics, image: text }),
  }),
  webpush: fields({
    headers: strings,
    data,
    notification: anyObject,
    fcm_options: fields({ ...analytics, link: text }),
  }),
});

export function readOverride(raw: JsonObject): JsonObject {
  return parseOverride('fcm', overrideSchema, raw, 'an FCM v1 message has no such field; remove it');
}
