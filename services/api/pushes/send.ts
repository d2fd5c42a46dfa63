// Personal pushes skip the scan and go straight into the tubes.

import { type App, platformsOf } from '../../../shared/config/config.ts';
import { thresholdFor } from '../../../shared/domain/broadcasts/approval.ts';
import type { PushesRequest } from '../../../shared/domain/broadcasts/requests.ts';
import { DAY_MS, HOUR_MS } from '../../../shared/domain/common/clock.ts';
import { digest, randomId } from '../../../shared/domain/common/digest.ts';
import { isActive } from '../../../shared/domain/readers/record.ts';
import type { PushesReceipt } from '../../../shared/domain/reports/reports.ts';
import { lastExpiry } from '../../../shared/domain/time/timing.ts';
import { serviceFor } from '../../../shared/providers/accounts.ts';
import { assertMessage } from '../../../shared/providers/payloads/check.ts';
import { routesOf } from '../../../shared/providers/registry.ts';
import { indexRequest } from '../../../shared/store/personal/personal-index.ts';
import {
  claimKey,
  enqueue,
  type PersonalPush,
  type PushRequest,
  type Recipient,
  readClaim,
  readRequest,
  stageRequest,
} from '../../../shared/store/personal/pushes.ts';
import { Transaction } from '../../../shared/store/redis/transaction.ts';
import { assertBelowThreshold } from '../approval/approval.ts';
import { batched } from '../batched.ts';
import type { Sender } from '../broadcasts/fire.ts';
import { fingerprintOf, KEY_REUSED } from '../broadcasts/idempotency.ts';
import type { Context } from '../context.ts';
import { findDevices } from '../readers/devices.ts';

const IDEMPOTENCY_MS = HOUR_MS;

const find = batched(findDevices);

/** A crash between the two writes leaves a record that nobody has the id of, or one that a repeat completes. */
const accept = batched(async (store, app, requests: { request: PushRequest; pushes: PersonalPush[] }[]) => {
  const step = new Transaction();
  for (const { request, pushes } of requests) stageRequest(step, app, request, pushes, store.clock.now());
  for (const { request, pushes } of requests) indexRequest(step, app, request, pushes, store.clock.now());
  await step.commit(store.redis, 'new-work');
  await enqueue(
    store,
    app,
    requests.map(({ request }) => request),
  );
  return requests;
});

function receiptOf({ id, recipients }: Pick<PushRequest, 'id' | 'recipients'>, pushes: unknown[]): PushesReceipt {
  const matched = new Set(recipients.map((recipient) => recipient[3]));
  return { id, queued: recipients.length, unmatched: [...pushes.keys()].filter((position) => !matched.has(position)) };
}

export async function sendPushes(
  { store }: Context,
  app: App,
  request: PushesRequest,
  { authors, idempotencyKey }: Sender,
): Promise<PushesReceipt> {
  const { pushes, ttlSeconds, quietHours } = request;
  const routes = platformsOf(app)
    .flatMap(routesOf)
    .filter(({ key }) => app[key]);
  const platforms = routes.flatMap(({ platform, takes }) => (takes ? [] : platform));
  const alsoThrough = routes.filter(({ takes }) => takes);
  for (const [position, { message }] of pushes.entries()) {
    await assertMessage(message, platforms, `pushes.${position}.message`, alsoThrough);
  }
  await store.assertRoom();
  const devices = await Promise.all(pushes.map((target) => find(store, app.name, target)));
  const recipients = devices.flatMap((found, position) =>
    found
      .filter(
        ({ record: { platform, state, token } }) =>
          serviceFor(app.accounts[platform], token) && isActive(state, app.rejected[platform]),
      )
      .map(({ location }): Recipient => [location.platform, location.shard, location.id, position]),
  );
  const key = idempotencyKey && digest('pushes', app.name, idempotencyKey);
  const claim = key ? { id: randomId(), fingerprint: fingerprintOf(request) } : undefined;
  // A request that is about to be refused must not use up its key, but it may repeat one that was accepted.
  const isRefused = recipients.length > thresholdFor(app.approval, authors);
  const earlier =
    key && claim && (await (isRefused ? readClaim(store, key) : claimKey(store, key, claim, IDEMPOTENCY_MS)));
  if (earlier && earlier.fingerprint !== claim?.fingerprint) throw KEY_REUSED;
  const stored = earlier && (await readRequest(store, app.name, earlier.id));
  if (stored) {
    await enqueue(store, app.name, [stored]);
    return receiptOf(stored, pushes);
  }

  const id = (earlier || claim)?.id ?? randomId();
  assertBelowThreshold(app, authors, recipients.length);
  const createdAt = store.clock.now();
  const expiresAt = lastExpiry({ startsAt: createdAt, ttlSeconds, quietHours });
  const terms = {
    ttlSeconds,
    quietHours,
    createdAt,
    expiresAt,
    keptUntil: Math.max(expiresAt, createdAt + DAY_MS) + HOUR_MS,
  };
  await accept(store, app.name, {
    request: { id, terms, recipients, shards: store.shards.length },
    pushes: pushes.map(({ userId, message }, position) => ({
      message,
      collapseId: message.collapseId ?? id.slice(0, -4) + String(position).padStart(4, '0'),
      user: userId && digest(userId),
    })),
  });
  return receiptOf({ id, recipients }, pushes);
}
