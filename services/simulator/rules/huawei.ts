import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { describeIssues } from '../../../shared/domain/common/errors.ts';
import type { SimulatorCredentials } from '../credentials.ts';
import { json, parseJson, type Reply } from '../exchange.ts';
import { type OAuth, OTHER_HUAWEI_APP } from './oauth.ts';
import { MAX_PAYLOAD_BYTES, type ProviderRules } from './provider-rules.ts';

const MAX_TOKENS = 1000;
const MAX_TTL_SECONDS = 15 * 86_400;
const ALL_ILLEGAL = { status: 200, reason: '80300007', message: 'All the tokens are invalid' };

const text = z.string().optional();
const shown = { title: text, body: text, image: text };
const token = z.array(z.string().min(1)).min(1);

const clickAction = z
  .object({ type: z.literal([1, 2, 3]), intent: text, action: text, url: z.url({ protocol: /^https$/ }).optional() })
  .refine(({ type, intent, action }) => type !== 1 || intent || action, 'type 1 needs intent or action')
  .refine(({ type, url }) => type !== 2 || url, 'type 2 needs url');

const android = z.object({
  collapse_key: z.int().min(-1).max(100).optional(),
  urgency: z.enum(['HIGH', 'NORMAL']).optional(),
  category: z
    .string()
    .regex(/^[A-Z_]+$/)
    .optional(),
  target_user_type: z.literal([0, 1]).optional(),
  ttl: z
    .string()
    .regex(/^\d+(\.\d+)?s?$/i)
    .refine((ttl) => Number.parseFloat(ttl) <= MAX_TTL_SECONDS, 'at most 15 days')
    .optional(),
  data: text,
  notification: z
    .object({
      ...shown,
      click_action: clickAction,
      sound: z
        .string()
        .regex(/^\/raw\/[^.]+$/)
        .optional(),
      badge: z.object({ class: z.string().min(1), set_num: z.int().min(0).max(99).optional() }).optional(),
    })
    .optional(),
});

const requestSchema = z.strictObject({
  validate_only: z.boolean().optional(),
  message: z
    .strictObject({ token, data: text, notification: z.object(shown).optional(), android: android.optional() })
    .refine((one) => !one.notification || one.android?.notification, 'android.notification.click_action is required')
    .refine((one) => one.data || one.android?.data || one.android?.notification, 'give data or a notification'),
});

const tokensSchema = z.object({ message: z.looseObject({ token }) });

function answer(status: number, code: string, msg: string): Reply {
  return json(status, { code, msg, requestId: randomUUID() });
}

export function huaweiRules({ huawei }: SimulatorCredentials, oauth: OAuth): ProviderRules {
  return {
    check(request) {
      const clientId = request.path.match(/^\/v1\/(\w+)\/messages:send$/)?.[1];
      if (!clientId || request.method !== 'POST') return { status: 404 };
      if (!oauth.allows(request, 'huawei')) return answer(401, '80200003', 'OAuth token expired');
      const foreign = clientId === OTHER_HUAWEI_APP;
      if (clientId !== huawei.clientId && !foreign)
        return answer(200, '80300002', 'No permission to send messages for this app');
      const body = parseJson(request.body);
      const parsed = requestSchema.safeParse(body);
      if (!parsed.success) return answer(400, '80100003', describeIssues(parsed.error.issues));
      if (parsed.data.message.android?.urgency === 'HIGH')
        return answer(200, '80300011', 'No permission for high urgency');
      const { token: tokens, ...content } = tokensSchema.parse(body).message;
      if (tokens.length > MAX_TOKENS) return answer(400, '80300010', 'Too many tokens');
      if (Buffer.byteLength(JSON.stringify(content)) > MAX_PAYLOAD_BYTES) {
        return answer(400, '80300008', 'The message body is too large');
      }
      return { tokens, body, validateOnly: parsed.data.validate_only, foreign };
    },
    skim({ body }) {
      const tokens = tokensSchema.safeParse(parseJson(body)).data?.message.token;
      return tokens ? { tokens } : answer(400, '80100003', 'message.token is required');
    },
    error: ({ status, reason, message }) => (reason ? answer(status, reason, message ?? 'Error') : { status }),
    fates: {
      dead: ALL_ILLEGAL,
      bad: ALL_ILLEGAL,
      // Huawei throttles with 503.
      throttled: { status: 503, retryAfterSeconds: 1 },
      unavailable: { status: 503, reason: '81000001', message: 'System inner error', retryAfterSeconds: 1 },
    },
    success(_request, { tokens }, illegal) {
      if (illegal.length === 0) return answer(200, '80000000', 'Success');
      const result = { success: tokens.length - illegal.length, failure: illegal.length, illegal_tokens: illegal };
      return answer(200, '80100000', JSON.stringify(result));
    },
  };
}
