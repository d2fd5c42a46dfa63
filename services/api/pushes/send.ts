// Personal pushes skip the scan and go straight into the tubes.

import { type App, platformsOf } from '../../../shared/config/config.ts';
import type { PushesRequest } from '../../../shared/domain/broadcasts/requests.ts';
import { DAY_MS, HOUR_MS } from '../../../shared/domain/common/clock.ts';
import { digest, randomId } from '../../../shared/domain/common/digest.ts';
import { addTo } from '../../../shared/domain/packed/ledger.ts';
import { isActive } from '../../../shared/domain/readers/record.ts';
import type { PushesReceipt } from '../../../shared/domain/reports/reports.ts';
import { lastExpiry } from '../../../shared/domain/time/timing.ts';
import { serviceFor } from '../../../shared/providers/accounts.ts';
import { assertMessage } from '../../../shared/providers/payloads/check.ts';
import { routesOf } from '../../../shared/providers/registry.ts';
import { type Claimant, claimKeys, readClaim } from '../../../shared/store/personal/claims.ts';
import type { Share, Terms } from '../../../shared/store/personal/pushes.ts';
import { type AddressedPush, putShares, sharesOf } from '../../../shared/store/personal/put-shares.ts';
import { readPositions, readRequest } from '../../../shared/store/personal/requests.ts';
import type { Store } from '../../../shared/store/store.ts';
import type { Location } from '../../../shared/store/subscribers/indexes.ts';
import { assertBelowThreshold } from '../approval/approval.ts';
import { batched } from '../batched.ts';
import type { Sender } from '../broadcasts/fire.ts';
import { fingerprintOf, KEY_REUSED } from '../broadcasts/idempotency.ts';
import type { Context } from '../context.ts';
import { findDevices } from '../readers/devices.ts';

const find = batched(findDevices);
const claim = batched((store, _app, claimants: Claimant[]) => claimKeys(store, claimants));
const put = batched(async (store, _app, requests: Share[][]) => {
  await putShares(store, requests.flat());
  return requests;
});

interface Recipient {
  device: Location;
  /** The place of its message in the request. */
  position: number;
}

async function findRecipients(store: Store, app: App, { pushes }: PushesRequest): Promise<Recipient[]> {
  const devices = await Promise.all(pushes.map((target) => find(store, app.name, target)));
  return devices.flatMap((found, position) =>
    found
      .filter(
        ({ record: { platform, state, token } }) =>
          serviceFor(app.accounts[platform], token) && isActive(state, app.rejected[platform]),
      )
      .map(({ location }) => ({ device: location, position })),
  );
}

function termsOf(store: Store, { ttlSeconds, quietHours }: PushesRequest, recipients: Recipient[]): Terms {
  const createdAt = store.clock.now();
  const expiresAt = lastExpiry({ startsAt: createdAt, ttlSeconds, quietHours });
  const keptUntil = Math.max(expiresAt, createdAt + DAY_MS) + HOUR_MS;
  const queued = {};
  for (const { device } of recipients) addTo(queued, device.platform, 1);
  return { ttlSeconds, quietHours, createdAt, expiresAt, keptUntil, shards: store.shards.length, queued };
}

/** Numbers the pushes of each share from 0. */
function addressed(id: string, terms: Terms, { pushes }: PushesRequest, recipients: Recipient[]): AddressedPush[] {
  const sizes = new Map<string, number>();
  return recipients.map(({ device, position }) => {
    const { userId, message } = pushes[position] as PushesRequest['pushes'][number];
    const share = device.platform + (device.shard % terms.shards);
    const index = sizes.get(share) ?? 0;
    sizes.set(share, index + 1);
    const collapseId = message.collapseId ?? id.slice(0, -4) + String(position).padStart(4, '0');
    return { device, push: { index, position, message, collapseId, user: userId && digest(userId) } };
  });
}

/** `positions` has, for each push that was queued, the place of its message. */
function receiptOf(id: string, { pushes }: PushesRequest, positions: number[]): PushesReceipt {
  const matched = new Set(positions);
  return { id, queued: positions.length, unmatched: [...pushes.keys()].filter((position) => !matched.has(position)) };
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
  const claimant = idempotencyKey
    ? { key: digest('pushes', app.name, idempotencyKey), fingerprint: fingerprintOf(request) }
    : undefined;
  const [recipients, earlier] = await Promise.all([
    findRecipients(store, app, request),
    claimant && readClaim(store, claimant.key),
  ]);
  if (earlier && earlier.fingerprint !== claimant?.fingerprint) throw KEY_REUSED;
  const stored = earlier && (await readRequest(store, app.name, earlier.id));
  // A repeat goes on only if a crash or a failover has left some shares out.
  if (stored && (stored.lost.size === 0 || stored.shares.some(({ isCancelled }) => isCancelled))) {
    return receiptOf(stored.id, request, await readPositions(store, stored));
  }
  assertBelowThreshold(app, authors, recipients.length);
  const claimed = earlier ?? (claimant && (await claim(store, app.name, claimant)));
  if (claimed?.fingerprint !== claimant?.fingerprint) throw KEY_REUSED;
  const id = claimed?.id ?? randomId();
  const terms = stored?.terms ?? termsOf(store, request, recipients);
  await put(store, app.name, sharesOf(app.name, id, terms, addressed(id, terms, request, recipients)));
  return receiptOf(
    id,
    request,
    recipients.map(({ position }) => position),
  );
}
