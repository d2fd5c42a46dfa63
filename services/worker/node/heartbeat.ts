import { hostname } from 'node:os';
import { iso } from '../../../shared/domain/common/clock.ts';
import type { NodeReport } from '../../../shared/domain/reports/reports.ts';
import { beat, HEARTBEAT_MS, leave } from '../../../shared/store/nodes/ring.ts';
import { whileStarting } from '../../../shared/store/redis/connect.ts';
import { announce } from '../webhooks/announce.ts';
import type { WorkerNode } from './node.ts';

/** A problem that a reconnect cures is gone before this, and nobody is called about it. */
const ANNOUNCE_AFTER_BEATS = 3;

/** Keeps the node on the ring and its report fresh. Returns the function that leaves the ring. */
export async function joinRing(
  node: WorkerNode,
  group: string,
  own: { report(): NodeReport['senders']; compareWithRing(): Promise<void> },
): Promise<() => Promise<void>> {
  const identity = { id: node.id, group, host: hostname(), pid: process.pid, startedAt: iso(node.now()) };
  let beatsByProblem = new Map<string, number>();

  function announceProblems(senders: NodeReport['senders']): void {
    const earlier = beatsByProblem;
    beatsByProblem = new Map();
    for (const { app, platform, problem } of senders) {
      if (!problem) continue;
      const key = `${platform} ${app} ${problem}`;
      beatsByProblem.set(key, (earlier.get(key) ?? 0) + 1);
      if (beatsByProblem.get(key) !== ANNOUNCE_AFTER_BEATS) continue;
      node.log.warn({ app, platform }, problem);
      node.spawn(
        'a webhook',
        node.persist(() => announce(node, app, 'platform.problem', { platform, problem }, key)),
      );
    }
  }

  async function report(): Promise<void> {
    const senders = own.report();
    announceProblems(senders);
    const sent = senders.reduce((sum, { outcomes }) => sum + (outcomes.sent ?? 0), 0);
    const figures = { seenAt: iso(node.now()), memoryBytes: process.memoryUsage.rss(), scanned: node.scanned, sent };
    node.ring = await beat(node.store, { ...identity, ...figures, senders });
    await own.compareWithRing();
  }

  await whileStarting(report);
  const timer = setInterval(() => node.spawn('a heartbeat', report()), HEARTBEAT_MS);
  return () => {
    clearInterval(timer);
    return leave(node.store, node.id);
  };
}
