// A live event: one card on the lock screen, which is started, changed in place and ended.
import { z } from 'zod';
import { audienceSchema } from '../audiences/audience.ts';
import { HOUR_MS, iso, MINUTE_MS, SECOND_MS } from '../common/clock.ts';
import { SalvoError } from '../common/errors.ts';
import { label, type Platform } from '../common/fields.ts';
import { jsonObject, text } from '../messages/message.ts';
import { statusSchema } from '../reports/status.ts';
import { broadcastSchema } from './requests.ts';

/** iOS ends an activity after this long. */
export const LIVE_LIFE_MS = 8 * HOUR_MS;
/** An ended activity stays on the lock screen for at most this long, and so does its channel. */
export const LIVE_LINGER_MS = 4 * HOUR_MS;
/** How long a state is worth keeping: by a provider for a phone that is offline, and in the marks of a round. */
export const LIVE_FRESH_MS = HOUR_MS;
/** A phone that is online has begun to show the card this long after its start was sent. */
export const LIVE_ARRIVAL_MS = 15 * SECOND_MS;
/** These have no channel, so each phone is sent each update. */
export const FAN_OUT_PLATFORMS: Platform[] = ['android', 'huawei'];

export const fansOut = (platform: string): boolean => (FAN_OUT_PLATFORMS as string[]).includes(platform);

/** Phones keep a sequence in 32 bits with a sign. */
const MAX_JUMP = 2 ** 30;
const BUSY_UPDATES_PER_SECOND = 10;

const words = text.refine((given) => given.trim() !== '', 'must not be empty');
const alertSchema = z.strictObject({ title: words, body: words, sound: label(256).optional() });
export type LiveAlert = z.infer<typeof alertSchema>;

const state = jsonObject.describe("All that can change on the card: on iOS, the activity's ContentState.");

export const liveStartSchema = z.strictObject({
  audience: audienceSchema,
  attributesType: label(256).describe("The name of the app's ActivityAttributes type."),
  attributes: jsonObject.describe('What stays the same throughout, such as the teams.'),
  state,
  alert: alertSchema,
  ...broadcastSchema.pick({ label: true, quietHours: true, caps: true, undoSeconds: true }).shape,
});
export type LiveStart = z.output<typeof liveStartSchema>;

export const liveUpdateSchema = z.strictObject({
  state,
  alert: alertSchema.optional(),
  sequence: z.int().min(0).optional().describe("The event's `sequence`. If there has been an update since, 409."),
});
export type LiveUpdate = z.output<typeof liveUpdateSchema>;

export const liveEndSchema = liveUpdateSchema.partial().extend({
  dismissAt: broadcastSchema.shape.sendAt.describe('When the card goes. Default, and at most: 4 hours from now.'),
});
export type LiveEnd = z.output<typeof liveEndSchema>;

/** As it is stored. Its id is also that of the broadcast that starts it. */
export interface LiveEvent extends Pick<LiveStart, 'attributesType' | 'attributes' | 'state'> {
  id: string;
  app: string;
  /** Absent if no iPhone is in the audience. */
  channelId?: string;
  /** A digest of the request, to tell a repeat from a reuse of the idempotency key. */
  fingerprint: string;
  createdAt: number;
  startAlert: LiveAlert;
  /** 0 at the start. It rises with each update and with the end: by one, except after a failover or a restore. */
  sequence: number;
  /** How many numbers it has jumped over. */
  skipped?: number;
  /** The time that its slot had had in doubt when it was last written. */
  doubtMs?: number;
  /** These two rise with `sequence`, whatever the clocks do. iOS orders updates by the second one, in seconds. */
  updatedAt: number;
  timestamp: number;
  /** The latest alert. It outlives its update, which a phone may never be sent. */
  alert?: LiveAlert & { sequence: number };
  endedAt?: number;
  dismissAt?: number;
}

/** What one push says. It is always the whole card, so any push can be the first that a phone gets. */
export interface LiveCard
  extends Pick<
    LiveEvent,
    'id' | 'channelId' | 'sequence' | 'timestamp' | 'attributesType' | 'attributes' | 'state' | 'alert'
  > {
  event: 'start' | 'update' | 'end';
  /** When the card is to go if nothing more is heard. */
  dismissAt: number;
}

export function endsAt({ createdAt }: LiveEvent): number {
  return createdAt + LIVE_LIFE_MS;
}

export function cardOf(event: LiveEvent, isStart = false): LiveCard {
  const { id, channelId, sequence, timestamp, attributesType, attributes, state, endedAt } = event;
  return {
    ...{ id, channelId, sequence, timestamp, attributesType, attributes, state },
    event: isStart ? 'start' : endedAt ? 'end' : 'update',
    alert: isStart ? { ...event.startAlert, sequence: 0 } : event.alert,
    dismissAt: event.dismissAt ?? endsAt(event),
  };
}

/**
 * Moves the counters past those of any updates that were lost. An update takes at least a millisecond of `updatedAt`, so
 * no sequence is above the event's age in milliseconds. Lost timestamps have no such bound, and are allowed for.
 */
function jumped({ event, doubtMs }: ReadEvent, now: number): LiveEvent {
  const sequence = Math.max(event.sequence, Math.min(Math.ceil(now - event.createdAt), MAX_JUMP));
  const lostSeconds = Math.ceil(Math.min(Math.abs(doubtMs - (event.doubtMs ?? 0)), MINUTE_MS) / SECOND_MS);
  return {
    ...event,
    sequence,
    skipped: (event.skipped ?? 0) + sequence - event.sequence,
    timestamp: Math.max(event.timestamp, Math.floor(now / SECOND_MS)) + lostSeconds * BUSY_UPDATES_PER_SECOND,
  };
}

/** An event as it was read, and the time that its slot has had in doubt by then. */
export interface ReadEvent {
  event: LiveEvent;
  doubtMs: number;
}

export function updated(
  { event: read, doubtMs }: ReadEvent,
  { state, alert, sequence: seen }: LiveEnd,
  now: number,
): LiveEvent {
  if (read.endedAt) throw new SalvoError('conflict', 'This live event has ended. Start a new one.');
  if (seen !== undefined && seen !== read.sequence) {
    throw new SalvoError('conflict', 'This live event has been updated since you read it. Read it again.');
  }
  const event = doubtMs === (read.doubtMs ?? 0) ? read : jumped({ event: read, doubtMs }, now);
  const sequence = event.sequence + 1;
  return {
    ...event,
    doubtMs,
    sequence,
    state: state ?? event.state,
    alert: alert ? { ...alert, sequence } : event.alert,
    updatedAt: Math.max(now, event.updatedAt + 1),
    timestamp: Math.max(Math.floor(now / SECOND_MS), event.timestamp + 1),
  };
}

export function ended(read: ReadEvent, request: LiveEnd, now: number): LiveEvent {
  const dismissAt = Math.min(request.dismissAt ? Date.parse(request.dismissAt) : Infinity, now + LIVE_LINGER_MS);
  return { ...updated(read, request, now), endedAt: now, dismissAt: Math.max(0, dismissAt) };
}

/** What an app may read with its device key, to join. */
export const liveSummarySchema = z.object({
  id: z.string(),
  channelId: z.string().nullable().describe('The APNs channel; null if no iPhone is in the audience.'),
  attributesType: z.string(),
  attributes: z.record(z.string(), z.unknown()),
  state: z.record(z.string(), z.unknown()),
  sequence: z.int().describe('0 at the start. It rises with each update and with the end, and may skip numbers.'),
  createdAt: z.string(),
  updatedAt: z.string(),
  endsAt: z.string().describe('When it is ended if nobody has ended it.'),
  endedAt: z.string().optional(),
  dismissAt: z.string().optional(),
});
export type LiveSummary = z.infer<typeof liveSummarySchema>;

export const liveStatusSchema = liveSummarySchema.extend({
  alert: alertSchema.describe('That of the start.'),
  updates: z.int().describe('How many updates there have been, with the end.'),
  start: statusSchema
    .pick({ state: true, counts: true, audience: true, firedBy: true, label: true })
    .describe('The start is a broadcast with the same id.'),
  hasStarted: z.boolean().describe('False while the start can be undone, or waits for approval.'),
  channelSequence: z.int().describe('The last update that Apple has accepted.'),
  fanOut: statusSchema
    .pick({ state: true, counts: true })
    .extend({ sequence: z.int().describe('Each phone is sent this update or a later one.') })
    .optional()
    .describe('The latest round of updates to Android and Huawei phones.'),
  problems: z.array(z.string()),
});
export type LiveStatus = z.infer<typeof liveStatusSchema>;

export const livePageSchema = z.object({ events: z.array(liveStatusSchema), next: z.string().nullable() });
export type LivePage = z.infer<typeof livePageSchema>;

export function summarize(event: LiveEvent): LiveSummary {
  const { id, channelId = null, attributesType, attributes, state, sequence, endedAt, dismissAt = 0 } = event;
  return {
    ...{ id, channelId, attributesType, attributes, state, sequence },
    createdAt: iso(event.createdAt),
    updatedAt: iso(event.updatedAt),
    endsAt: iso(endsAt(event)),
    ...(endedAt && { endedAt: iso(endedAt), dismissAt: iso(dismissAt) }),
  };
}
