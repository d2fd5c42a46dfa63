import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { LiveConfig } from '../../shared/config/config.ts';
import { listen } from '../../shared/store/nodes/doorbell.ts';
import type { TimerKind } from '../../shared/store/nodes/timers.ts';
import { whileStarting } from '../../shared/store/redis/connect.ts';
import type { Store } from '../../shared/store/store.ts';
import { WEBHOOKS } from '../../shared/store/tubes/jobs.ts';
import { coordinate } from './coordinator.ts';
import { Dispatcher } from './dispatcher.ts';
import { LiveEvents } from './live/live-events.ts';
import { joinRing } from './node/heartbeat.ts';
import { WorkerNode } from './node/node.ts';
import { requestScan } from './scanning/scanner.ts';
import { rewriteAfterRewinds } from './sending/reached.ts';
import { Senders } from './sending/senders.ts';
import { BroadcastSource } from './sources/broadcast.ts';
import { Sources } from './sources/sources.ts';
import type { Look } from './timers.ts';
import { lookAtSchedule } from './upkeep/schedules.ts';
import { startUpkeep } from './upkeep/upkeep.ts';
import { WebhookSender } from './webhooks/webhooks.ts';

/** On a stop, how long providers get to answer, and then how long Redis gets to record the rest. */
const REPLIES_MS = 3500;
const RECORDS_MS = 700;

export interface WorkerOptions {
  store: Store;
  config: LiveConfig;
  log: Logger;
  /** Shared by the processes of one command. */
  group: string;
}

export interface Worker {
  id: string;
  /** Gives back what is unsent, waits for what is in flight, and records it all. */
  stop(): Promise<void>;
}

export async function startWorker({ store, config, log, group }: WorkerOptions): Promise<Worker> {
  const node = new WorkerNode(store, config, log);
  const sources = new Sources(node);
  const senders = new Senders(node);
  const webhooks = new WebhookSender(node);
  const live = new LiveEvents(node);

  let lastConfig = config();
  function refresh(): Promise<void> {
    if (config() !== lastConfig) node.onChange();
    lastConfig = config();
    senders.followConfig();
    return sources.refresh();
  }
  const looks: Record<TimerKind, Look> = {
    broadcast: (timer, endTurn) => coordinate(node, timer, endTurn),
    schedule: (timer) => lookAtSchedule(node, timer),
    live: (timer) => live.look(timer),
  };
  const dispatcher = new Dispatcher(node, looks, refresh, (work) => {
    if (work.lane.tube === WEBHOOKS) return webhooks.wake(work);
    sources.use(work.lane, (source) => {
      if (node.stopping) return;
      if (work.queue !== 'scan') senders.wake(source, work);
      else if (source instanceof BroadcastSource) requestScan(node, source, work.lane);
    });
  });
  node.onDue = (work) => dispatcher.expect(work);
  node.onChange = () => dispatcher.recheck();

  await Promise.all([whileStarting(refresh), node.webhooks.start()]);
  const doorbell = await store.connectAgain();
  await listen(doorbell, (wakeup) => {
    if (wakeup.kind === 'warm') senders.warm(wakeup.app);
    else if (wakeup.kind === 'recall') sources.recall(wakeup.app);
    else dispatcher.hear(wakeup);
  });
  const leaveRing = await joinRing(node, group, senders);
  const stopUpkeep = startUpkeep(node);
  const stopRewriting = rewriteAfterRewinds(node);
  dispatcher.poll();
  node.log.info('worker started');

  async function untilIdle(limitMs: number): Promise<void> {
    const deadline = performance.now() + limitMs;
    while ((node.isBusy || senders.isBusy) && performance.now() < deadline) await sleep(5);
  }

  async function stop(): Promise<void> {
    node.stopping = true;
    dispatcher.stop();
    node.webhooks.stop();
    senders.drain();
    stopUpkeep();
    doorbell.disconnect();
    node.spawn('leaving the ring', leaveRing());
    await untilIdle(REPLIES_MS);
    webhooks.abort();
    node.spawn('closing connections', senders.close());
    node.spawn('closing connections', live.close());
    await untilIdle(RECORDS_MS);
    stopRewriting();
    node.abandon();
  }

  let stopped: Promise<void> | undefined;
  return { id: node.id, stop: () => (stopped ??= stop()) };
}
