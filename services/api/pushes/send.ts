// Personal pushes skip the scan and go straight into the tubes.

import { type App, platformsOf } from '../../../shared/config/config.ts';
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
  enqueue,
  type KeyClaim,
  type PersonalPush,
  type PushRequest,
  type Recipient,
  readClaim,
  readRequest,
  stageClaim,
  stageRequest,
} from '../../../shared/store/personal/pushes.ts';
import { enqueueRecent, stageRecent } from '../../../shared/store/personal/recent.ts';
import { commitOnce } from '../../../shared/store/receipts.ts';
import { untilWritten } from '../../../shared/store/redis/retry.ts';
import { Transaction } from '../../../shared/store/redis/transaction.ts';
import type { Store } from '../../../shared/store/store.ts';
import type { Stored } from '../../../shared/store/subscribers/find.ts';
import { assertBelowThreshold } from '../approval/approval.ts';
import { batched } from '../batched.ts';
import type { Sender } from '../broadcasts/fire.ts';
import { fingerprintOf, KEY_REUSED } from '../broadcasts/idempotency.ts';
import type { Context } from '../context.ts';
import { findDevices } from '../readers/devices.ts';

const find = batched(findDevices);

interface Prepared {
  request: PushRequest;
  pushes: PersonalPush[];
}

interface Accepted extends Prepared {
  /** The idempotency key, the body's digest, and what the key was tied to when it was read. */
  claim?: { key: string; fingerprint: string; before?: KeyClaim };
}

/**
 * False for a request that was not stored, because it or another of its batch has met a twin. A crash between the two
 * writes leaves a record that nobody has the id of, or one that a repeat completes.
 */
const accept = batched(async (store, app, batch: Accepted[]) => {
  const [step, now] = [new Transaction(), store.clock.now()];
  const distinct = new Set(new Map(batch.map((one) => [one.claim?.key ?? one.request.id, one])).values());
  for (const { request, pushes } of distinct) stageRequest(step, app, request, pushes, now);
  for (const { request, pushes } of distinct) indexRequest(step, app, request, pushes, now);
  for (const { request, claim } of distinct) {
    if (claim) stageClaim(step, claim.key, claim.before, { id: request.id, fingerprint: claim.fingerprint });
  }
  const requests = [...distinct].map(({ request }) => request);
  const isStored = await commitOnce(store, stageRecent(step, app, requests, now), 'new-work');
  if (isStored) await enqueueRecent(store, app, requests);
  return batch.map((one) => isStored && distinct.has(one));
});

function receiptOf({ id, recipients }: Pick<PushRequest, 'id' | 'recipients'>, pushes: unknown[]): PushesReceipt {
  const matched = new Set(recipients.map((recipient) => recipient[3]));
  return { id, queued: recipients.length, unmatched: [...pushes.keys()].filter((position) => !matched.has(position)) };
}

/** `devices` has those of each push. */
function prepare(store: Store, app: App, id: string, request: PushesRequest, devices: Stored[][]): Prepared {
  const { pushes, ttlSeconds, quietHours } = request;
  const recipients = devices.flatMap((found, position) =>
    found
      .filter(
        ({ record: { platform, state, token } }) =>
          serviceFor(app.accounts[platform], token) && isActive(state, app.rejected[platform]),
      )
      .map(({ location }): Recipient => [location.platform, location.shard, location.id, position]),
  );
  const createdAt = store.clock.now();
  const expiresAt = lastExpiry({ startsAt: createdAt, ttlSeconds, quietHours });
  const terms = {
    ttlSeconds,
    quietHours,
    createdAt,
    expiresAt,
    keptUntil: Math.max(expiresAt, createdAt + DAY_MS) + HOUR_MS,
  };
  return {
    request: { id, terms, recipients, shards: store.shards.length },
    pushes: pushes.map(({ userId, message }, position) => ({
      message,
      collapseId: message.collapseId ?? id.slice(0, -4) + String(position).padStart(4, '0'),
      user: userId && digest(userId),
    })),
  };
}

export async function sendPushes(
  { store }: Context,
  app: App,
  request: PushesRequest,
  { authors, idempotencyKey }: Sender,
): Promise<PushesReceipt> {
  const { pushes } = request;
  const routes = platformsOf(app)
    .flatMap(routesOf)
    .filter(({ key }) => app[key]);
  const platforms = routes.flatMap(({ platform, takes }) => (takes ? [] : platform));
  const alsoThrough = routes.filter(({ takes }) => takes);
  for (const [position, { message }] of pushes.entries()) {
    await assertMessage(message, platforms, `pushes.${position}.message`, alsoThrough);
  }
  await store.assertRoom();
  const key = idempotencyKey && digest('pushes', app.name, idempotencyKey);
  const fingerprint = key ? fingerprintOf(request) : '';
  return untilWritten('Idempotency-Key', async () => {
    const [devices, before] = await Promise.all([
      Promise.all(pushes.map((target) => find(store, app.name, target))),
      key ? readClaim(store, key) : undefined,
    ]);
    if (before && before.fingerprint !== fingerprint) throw KEY_REUSED;
    const stored = before && (await readRequest(store, app.name, before.id));
    if (stored) {
      await stageRecent(new Transaction(), app.name, [stored], store.clock.now()).commit(store.redis, 'new-work');
      await enqueue(store, app.name, [stored]);
      return receiptOf(stored, pushes);
    }
    // A key from 0.1.0 has no record, but its id has receipts.
    const made = prepare(store, app, before?.id ?? randomId(), request, devices);
    assertBelowThreshold(app, authors, made.request.recipients.length);
    const claim = key ? { key, fingerprint, before } : undefined;
    return (await accept(store, app.name, { ...made, claim })) && receiptOf(made.request, pushes);
  });
}
