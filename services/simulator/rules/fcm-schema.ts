// The body of an FCM v1 send request.
import { z } from 'zod';
import { memo } from '../../../shared/domain/common/memo.ts';

const MAX_TTL_SECONDS = 2_419_200;

const snakeCase = memo((name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));

function normalise(value: unknown): unknown {
  if (!(value instanceof Object) || Array.isArray(value)) return value;
  const fields = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(fields.map(([name, field]) => [snakeCase(name), field]));
}

type Proto<Shape extends z.ZodRawShape> = z.ZodType<Partial<z.output<z.ZodObject<Shape>>>>;

/** A protobuf message as JSON: each field is optional, may be null, and may be named in either case style. */
function proto<Shape extends z.ZodRawShape>(shape: Shape): Proto<Shape> {
  return z.preprocess(normalise, z.strictObject(shape).partial()) as Proto<Shape>;
}

function oneOf(...names: string[]): z.ZodType<string> {
  return z.string().toUpperCase().pipe(z.enum(names));
}

const text = z.string();
const flag = z.boolean();
const texts = z.record(text, text);
const struct = z.record(text, z.unknown());
const duration = text.regex(/^\d+(\.\d{1,9})?s$/, "Illegal duration format; duration must end with 's'");
const data = z.record(
  text.refine((key) => !/^(from$|message_type$|google|gcm)/.test(key), 'Invalid data payload key'),
  text,
);

const androidNotification = proto({
  title: text,
  body: text,
  icon: text,
  color: text.regex(/^#[\da-f]{6}$/i),
  sound: text,
  tag: text,
  click_action: text,
  body_loc_key: text,
  body_loc_args: z.array(text),
  title_loc_key: text,
  title_loc_args: z.array(text),
  channel_id: text,
  ticker: text,
  sticky: flag,
  event_time: z.iso.datetime({ offset: true }),
  local_only: flag,
  notification_priority: oneOf(
    ...['UNSPECIFIED', 'MIN', 'LOW', 'DEFAULT', 'HIGH', 'MAX'].map((level) => `PRIORITY_${level}`),
  ),
  default_sound: flag,
  default_vibrate_timings: flag,
  default_light_settings: flag,
  vibrate_timings: z.array(duration),
  visibility: oneOf('VISIBILITY_UNSPECIFIED', 'PRIVATE', 'PUBLIC', 'SECRET'),
  notification_count: z.int32(),
  light_settings: proto({
    color: proto({ red: z.number(), green: z.number(), blue: z.number(), alpha: z.number() }),
    light_on_duration: duration,
    light_off_duration: duration,
  }),
  image: text,
  bypass_proxy_notification: flag,
  proxy: oneOf('PROXY_UNSPECIFIED', 'ALLOW', 'DENY', 'IF_PRIORITY_LOWERED'),
});

const analytics = { analytics_label: text.regex(/^[\w.~%-]{1,50}$/) };

const message = proto({
  name: text,
  token: text,
  fid: text,
  topic: text,
  condition: text,
  data,
  notification: proto({ title: text, body: text, image: text }),
  android: proto({
    collapse_key: text,
    priority: oneOf('NORMAL', 'HIGH'),
    ttl: duration.refine((ttl) => Number.parseFloat(ttl) <= MAX_TTL_SECONDS, 'Invalid TTL'),
    restricted_package_name: text,
    data,
    notification: androidNotification,
    fcm_options: proto(analytics),
    direct_boot_ok: flag,
    bandwidth_constrained_ok: flag,
    restricted_satellite_ok: flag,
  }),
  apns: proto({
    headers: texts,
    payload: struct,
    fcm_options: proto({ ...analytics, image: text }),
    live_activity_token: text,
  }),
  webpush: proto({ headers: texts, data, notification: struct, fcm_options: proto({ ...analytics, link: text }) }),
  fcm_options: proto(analytics),
});

export const fcmRequestSchema = proto({ validate_only: flag, message });
export type FcmMessage = z.output<typeof message>;
