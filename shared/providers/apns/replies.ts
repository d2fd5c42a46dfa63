import { fieldsOf, type Reply, type ReplyMeaning, reasonIn, retryAfterMs, undocumented } from '../requests/reply.ts';

const ENVIRONMENT = 'Check apns.environment: builds from Xcode use the sandbox, and all others production.';
const TOPIC = "Check that apns.topic is the app's bundle id, and that the key or certificate covers it.";
const KEY = 'Check that apns.keyId and apns.teamId belong to apns.keyFile, and that the key has not been revoked.';
const KEY_ENVIRONMENT = `The key was made for the other environment: Apple limits each new key to the sandbox or to production. Make one for this environment. ${ENVIRONMENT}`;

export const APNS_ADVICE = { BadDeviceToken: ENVIRONMENT, DeviceTokenNotForTopic: TOPIC };

/** What each reason means and, where a person must act, the advice. */
const REASONS = new Map<string, [ReplyMeaning['kind'], string?]>(
  Object.entries({
    Unregistered: ['dead'],
    ExpiredToken: ['dead'],
    BadDeviceToken: ['rejected', ENVIRONMENT],
    DeviceTokenNotForTopic: ['rejected', TOPIC],
    BadCollapseId: ['refused', 'Check collapseId.'],
    BadExpirationDate: ['refused', 'Check ttlSeconds and apns-expiration.'],
    BadMessageId: ['refused', 'Check apns-id.'],
    BadPriority: ['refused', 'Check priority and apns-priority.'],
    InvalidPushType: ['refused', 'Check apns-push-type.'],
    PayloadEmpty: ['refused', 'Give the message some content.'],
    PayloadTooLarge: ['refused', 'Shorten the message.'],
    DuplicateHeaders: ['refused', 'Check apns.headers.'],
    BadTopic: ['setup', TOPIC],
    MissingTopic: ['setup', TOPIC],
    TopicDisallowed: ['setup', TOPIC],
    MissingDeviceToken: ['failed'],
    // Tokens are plain hex, so only a wrong endpoint can spoil the path, and it spoils every one.
    BadPath: ['setup', 'Check apns.endpoint.'],
    MethodNotAllowed: ['setup', 'Check apns.endpoint and any proxy.'],
    ExpiredProviderToken: ['refresh', "Check this machine's clock."],
    UnrelatedKeyIdInToken: ['refresh', KEY],
    InvalidProviderToken: ['setup', KEY],
    MissingProviderToken: ['setup', 'Give apns.keyFile, keyId and teamId, or a certificate made for push.'],
    // Apple's servers send the first spelling, and its documents give the second.
    BadEnvironmentKeyInToken: ['setup', KEY_ENVIRONMENT],
    BadEnvironmentKeyIdInToken: ['setup', KEY_ENVIRONMENT],
    BadCertificateEnvironment: ['setup', `The certificate is for the other environment. ${ENVIRONMENT}`],
    BadCertificate: ['setup', 'The certificate has expired or was revoked. Replace it.'],
    Forbidden: ['setup', 'Check that the key or certificate is enabled for push notifications.'],
    IdleTimeout: ['retry'],
    TooManyRequests: ['retry'],
    TooManyProviderTokenUpdates: ['retry'],
    InternalServerError: ['retry'],
    ServiceUnavailable: ['retry'],
    Shutdown: ['retry'],
  } satisfies Record<string, [ReplyMeaning['kind'], string?]>),
);

/** `ownTopic` is false when the message chose another topic, for which neither the app nor a token is to blame. */
export function apnsMeaning(reply: Reply, ownTopic = true): ReplyMeaning {
  const { reason: given, timestamp } = fieldsOf<{ reason: unknown; timestamp: unknown }>(reply.body);
  const reason = reasonIn(given);
  const [kind, advice] = REASONS.get(reason ?? '') ?? [];
  if (!reason || !kind) return undocumented('APNs', reply, reason);
  if (!ownTopic && (kind === 'dead' || kind === 'rejected')) return { kind: 'failed', reason };
  if (!ownTopic && advice === TOPIC) {
    return { kind: 'refused', reason, problem: `APNs answered ${reason}. Check apns-topic and apns-push-type.` };
  }
  if (kind === 'dead') return { kind, reason, ...(typeof timestamp === 'number' && { sinceMs: timestamp }) };
  if (reason === 'TooManyRequests') return { kind: 'retry', reason, afterMs: retryAfterMs(reply), perDevice: true };
  if (kind === 'retry') return { kind, reason, afterMs: retryAfterMs(reply) };
  return { kind, reason, ...(advice && { problem: `APNs answered ${reason}. ${advice}` }) } as ReplyMeaning;
}

/** A connection stays bound to the key and topics of its first push, so a fix shows only on a new one. */
export function spoilsConnection(meaning: ReplyMeaning): boolean {
  if (meaning.kind === 'retry') return meaning.reason === 'IdleTimeout' || meaning.reason === 'Shutdown';
  return meaning.kind === 'setup' || meaning.kind === 'refresh';
}
