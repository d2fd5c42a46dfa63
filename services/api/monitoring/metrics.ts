// Prometheus metrics, made at each scrape from the workers' heartbeats and the tubes.
import { AggregatorRegistry } from 'prom-client';
import { SECOND_MS } from '../../../shared/domain/common/clock.ts';
import { LATENCY_BUCKETS_MS, type NodeReport, type TubeReport } from '../../../shared/domain/reports/reports.ts';
import { readRing } from '../../../shared/store/nodes/ring.ts';
import { isMemoryShort } from '../../../shared/store/redis/fitness.ts';
import type { Context } from '../context.ts';
import { listTubes } from './system.ts';

type Labels = Record<string, string | number>;
type Sample = { value: number; labels: Labels; metricName?: string };
type Sender = NodeReport['senders'][number];

const LATENCY = 'salvo_provider_latency_seconds';

/** A metric in the form in which prom-client takes them from other processes. */
function metric(type: string, name: string, help: string, values: Sample[] | number): object {
  const samples = typeof values === 'number' ? [{ value: values, labels: {} }] : values;
  return { type, name, help, values: samples, aggregator: 'sum' };
}

function latencySamples({ latency }: Sender, labels: Labels): Sample[] {
  let total = 0;
  const buckets = [...LATENCY_BUCKETS_MS.map((ms) => ms / SECOND_MS), '+Inf'].map((le, position) => {
    total += latency.counts[position] ?? 0;
    return { metricName: `${LATENCY}_bucket`, labels: { ...labels, le }, value: total };
  });
  return [
    ...buckets,
    { metricName: `${LATENCY}_sum`, labels, value: latency.sumMs / SECOND_MS },
    { metricName: `${LATENCY}_count`, labels, value: total },
  ];
}

/** Each node has series of its own. A sum would fall when one restarts, which reads as a reset of them all. */
function nodeMetrics(nodes: NodeReport[]): object[] {
  const perNode = (read: (node: NodeReport) => number): Sample[] =>
    nodes.map((node) => ({ labels: { node: node.id }, value: read(node) }));
  const perSender = (read: (sender: Sender, labels: Labels) => Sample[]): Sample[] =>
    nodes.flatMap(({ id, senders }) =>
      senders.flatMap((sender) => read(sender, { node: id, app: sender.app, platform: sender.platform })),
    );
  const outcomes = perSender((sender, labels) =>
    Object.entries(sender.outcomes).map(([outcome, value]) => ({ labels: { ...labels, outcome }, value })),
  );
  const problems = perSender(({ problem }, labels) => [{ labels, value: problem ? 1 : 0 }]);
  const [scanned, memory] = [perNode((node) => node.scanned), perNode((node) => node.memoryBytes)];
  return [
    metric('counter', 'salvo_pushes_total', 'Pushes by outcome.', outcomes),
    metric('histogram', LATENCY, "Sampled waits for a provider's reply.", perSender(latencySamples)),
    metric('gauge', 'salvo_sender_problem', '1 while something holds a sender up.', problems),
    metric('counter', 'salvo_scanned_total', 'Subscribers scanned.', scanned),
    metric('gauge', 'salvo_node_memory_bytes', "A worker process's resident memory.", memory),
  ];
}

function tubeMetrics(tubes: TubeReport[]): object[] {
  const perTube = (field: 'pending' | 'deferred' | 'buried' | 'oldestSeconds'): Sample[] =>
    tubes.map((tube) => ({ labels: { app: tube.app, platform: tube.platform }, value: tube[field] }));
  return [
    metric('gauge', 'salvo_tube_pending', 'Pushes that wait to be sent.', perTube('pending')),
    metric('gauge', 'salvo_tube_deferred', 'Pushes that wait for a later time.', perTube('deferred')),
    metric('gauge', 'salvo_tube_buried', 'Batches that kept failing.', perTube('buried')),
    metric('gauge', 'salvo_tube_oldest_seconds', 'The wait of the oldest due batch.', perTube('oldestSeconds')),
  ];
}

export async function readMetrics(context: Context, group: string | undefined): Promise<object[]> {
  const { store } = context;
  const [nodes, tubes, isShort] = await Promise.all([readRing(store), listTubes(context), isMemoryShort(store.redis)]);
  return [
    metric('gauge', 'salvo_redis_memory_short', '1 while Redis is too full for new work.', Number(isShort)),
    metric('gauge', 'salvo_ring_size', 'Worker processes with a fresh heartbeat.', nodes.length),
    ...tubeMetrics(tubes),
    // Only this group's, so that a sum over every scraped process counts nothing twice.
    ...nodeMetrics(nodes.filter((node) => node.group === group)),
  ];
}

/** Without `metrics`, it says only that Redis is away. */
export function metricsText(metrics?: object[]): Promise<string> {
  const up = metric('gauge', 'salvo_redis_up', '1 while Redis answers.', metrics ? 1 : 0);
  return AggregatorRegistry.aggregate([[up, ...(metrics ?? [])]]).metrics();
}
