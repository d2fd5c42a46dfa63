// This node's copies of the sources that it works on. A cancel, pause or edit makes a copy stale, through `refresh`.

import { readBroadcast, readControls, stampOf, versionOf } from '../../../shared/store/broadcasts/broadcasts.ts';
import { discardIfStray } from '../../../shared/store/broadcasts/stray-lanes.ts';
import type { Lane } from '../../../shared/store/keys.ts';
import { STANDING } from '../../../shared/store/tubes/jobs.ts';
import { readProofs } from '../../../shared/store/tubes/proofs.ts';
import type { WorkerNode } from '../node/node.ts';
import { BroadcastSource } from './broadcast.ts';
import { LiveSource } from './live.ts';
import { PersonalSource } from './personal.ts';

/** Longer than a batch may be sent from. */
const IDLE_MS = 3000;

export class Sources {
  private readonly node: WorkerNode;
  private readonly broadcasts = new Map<string, { source: BroadcastSource; usedAt: number }>();
  private readonly reading = new Map<string, Promise<BroadcastSource | undefined>>();
  private readonly personal = new Map<string, PersonalSource>();

  constructor(node: WorkerNode) {
    this.node = node;
  }

  /** Hands over the lane's source, at once if it is known. A lane that has outlived its record is removed. */
  use(lane: Lane, work: (source: BroadcastSource | PersonalSource) => void): void {
    const { node } = this;
    if (lane.name === STANDING) {
      const source = this.personal.get(lane.app) ?? new PersonalSource(node, lane.app);
      this.personal.set(lane.app, source);
      work(source);
      return;
    }
    const known = this.broadcasts.get(`${lane.app} ${lane.name}`);
    if (known) {
      known.usedAt = performance.now();
      work(known.source);
      return;
    }
    node.spawn(
      'reading a broadcast',
      this.read(lane).then((source) => (source ? work(source) : discardIfStray(node.store, lane))),
    );
  }

  private read({ app, name }: Lane): Promise<BroadcastSource | undefined> {
    const key = `${app} ${name}`;
    const readNow = async (): Promise<BroadcastSource | undefined> => {
      const record = await readBroadcast(this.node.store, app, name);
      if (!record || record.finishedAt) return undefined;
      const source = record.live
        ? new LiveSource(this.node, record, record.live)
        : new BroadcastSource(this.node, record);
      this.broadcasts.set(key, { source, usedAt: performance.now() });
      return source;
    };
    const reading = this.reading.get(key) ?? readNow().finally(() => this.reading.delete(key));
    this.reading.set(key, reading);
    return reading;
  }

  /** One of the app's requests was cancelled, so its personal pushes in hand are read afresh. */
  recall(app: string): void {
    const source = this.personal.get(app);
    if (source) source.isStale = true;
    this.personal.delete(app);
  }

  async refresh(): Promise<void> {
    const { node } = this;
    const known = [...this.broadcasts];
    const [{ pausedApps, stamps, versions }, proofs] = await Promise.all([
      readControls(
        node.store,
        known.map(([, { source }]) => source.record),
      ),
      readProofs(node.store),
    ]);
    node.pausedApps = pausedApps;
    for (const scope of proofs) node.proofs.add(scope);
    known.forEach(([key, { source, usedAt }], position) => {
      const version = versionOf(source.record);
      const isSame = stamps[position] === stampOf(source.record) && (versions[position] ?? version) === version;
      if (isSame && performance.now() - usedAt < IDLE_MS) return;
      source.isStale = true;
      this.broadcasts.delete(key);
    });
  }
}
