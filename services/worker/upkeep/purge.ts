// Once a day, walks each app's subscribers for those that have been retired for long.
import { setTimeout as sleep } from 'node:timers/promises';
import type { App } from '../../../shared/config/config.ts';
import { dayOf } from '../../../shared/domain/common/clock.ts';
import { PLATFORMS } from '../../../shared/domain/common/fields.ts';
import { idSteps } from '../../../shared/store/subscribers/id-ranges.ts';
import { PAGE_IDS } from '../../../shared/store/subscribers/pages.ts';
import { notePurgedDay, purgeRange, readPurgedDay } from '../../../shared/store/subscribers/purge.ts';
import { readPlatformTotals } from '../../../shared/store/subscribers/totals.ts';
import type { WorkerNode } from '../node/node.ts';

const STEP_IDS = 4 * PAGE_IDS;
/** Between steps, so that a broadcast hardly notices. */
const REST_MS = 20;

/** False if the node is stopping, and has left some for the next. */
async function purgeApp(node: WorkerNode, app: App): Promise<boolean> {
  const { store } = node;
  const { retired, optedOut } = await readPlatformTotals(store, app.name, app.rejected);
  let purged = 0;
  for (const platform of retired + optedOut > 0 ? PLATFORMS : []) {
    const rule = { retiredDays: node.config().retiredDays, rejected: app.rejected[platform] };
    for (const shard of store.shards) {
      const place = { app: app.name, platform, shard };
      for await (const { afterId, lastId } of idSteps(store, place, STEP_IDS)) {
        if (node.stopping) return false;
        purged += await purgeRange(store, place, afterId, lastId, rule);
        await sleep(REST_MS);
      }
    }
  }
  if (purged > 0) node.log.info({ app: app.name }, `Purged ${purged} subscribers that had long been retired`);
  return true;
}

/** Returns a function to call often. It does each day's purge once. */
export function dailyPurge(node: WorkerNode): () => Promise<void> {
  let doneDay = 0;
  return async () => {
    const today = dayOf(node.now());
    if (today === doneDay) return;
    for (const app of node.config().apps.values()) {
      if ((await readPurgedDay(node.store, app.name)) === today) continue;
      if (!(await purgeApp(node, app))) return;
      await notePurgedDay(node.store, app.name, today);
    }
    doneDay = today;
  };
}
