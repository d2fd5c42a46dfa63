import { dayOf } from '../../../shared/domain/common/clock.ts';
import { KEPT_DAYS } from '../../../shared/domain/stats/report.ts';
import { closeDays } from '../../../shared/store/stats/days.ts';
import { sampleDay } from '../../../shared/store/stats/sample.ts';
import type { WorkerNode } from '../node/node.ts';

/** Returns a function to call often. It samples today, and once a day closes the days that no open can still change. */
export function keepStats(node: WorkerNode): () => Promise<void> {
  let closedOn = 0;
  return async () => {
    const today = dayOf(node.now());
    const { apps, traceDays } = node.config();
    for (const app of apps.values()) await sampleDay(node.store, app.name, app.rejected);
    if (today === closedOn) return;
    const last = today - Math.ceil(traceDays) - 2;
    const days = Array.from({ length: KEPT_DAYS }, (_unused, back) => last - back);
    for (const app of apps.keys()) await closeDays(node.store, app, days);
    closedOn = today;
  };
}
