// Tells a chat channel that a broadcast waits for approval.
import type { Broadcast } from '../../../shared/domain/broadcasts/broadcast.ts';
import { iso } from '../../../shared/domain/common/clock.ts';
import { labelOf } from '../../../shared/domain/messages/message.ts';
import { lastExpiry } from '../../../shared/domain/time/timing.ts';
import type { WorkerNode } from '../node/node.ts';
import { announce } from './announce.ts';

/** Slack reads what is between angle brackets as a link or a mention. */
const asChatText = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export function announceReview(node: WorkerNode, broadcast: Broadcast): Promise<void> {
  const { app, id, revision, message, label, delivery, review } = broadcast;
  const { above, panelUrl = node.config().oidc?.redirectUri } = node.appOf(app).approval ?? {};
  const url = panelUrl && new URL(`/#/${app}/history/${id}`, panelUrl).href;
  const authors = (broadcast.authors ?? []).map(({ name }) => name);
  const ask = `A push for ${app} by ${authors.join(' and ')} waits for approval: “${labelOf(message).join(': ')}”`;
  const text = [asChatText(ask), url].filter(Boolean).join('\n');
  const data = { id, revision, authors, above, label, message, url, lapsesAt: iso(lastExpiry(delivery)) };
  return announce(node, app, 'broadcast.review', data, `${id} ${revision} ${review?.requestedAt}`, text);
}
