// Says what has become of Redis's masters and replicas.
import type { Logger } from 'pino';
import { groupBy } from '../../domain/common/values.ts';
import {
  describeIncident,
  describeMissingReplicas,
  type RedisIncident,
  type RedisMaster,
  type RedisReport,
} from '../../domain/reports/replication.ts';
import type { Database } from '../database.ts';
import type { HashTag } from '../keys.ts';
import { readIncidents, recordIncident } from './incidents.ts';
import { forgetIncident, hashTags, incidentsIn, type Replication, readReplication, type Stamp } from './record.ts';

function mastersIn(tags: [HashTag, Replication][]): RedisMaster[] {
  return [...groupBy(tags, ([, { run }]) => run).values()].map((ofMaster) => {
    const [, { following, had, late }] = ofMaster[0] as [HashTag, Replication];
    return {
      holds: ofMaster.map(([tag]) => tag),
      replicas: following,
      missingReplicas: had - following,
      isWaiting: late > 0,
    };
  });
}

/** It writes nothing, so it is as fresh as the last stamp of any node. */
export async function readRedisReport(db: Pick<Database, 'redis' | 'shards'>): Promise<RedisReport> {
  const read = async (tag: HashTag): Promise<[HashTag, Replication]> => [tag, await readReplication(db.redis, tag)];
  const [tags, incidents] = await Promise.all([Promise.all(hashTags(db).map(read)), readIncidents(db)]);
  return { masters: mastersIn(tags), incidents };
}

/** Turns a process's stamps into lines of its log, and into the incidents that all nodes share. */
export class Reporter {
  private readonly db: Database;
  private readonly log: Logger;
  private readonly logged = new Set<string>();
  private warnings: string[] = [];
  private doubtMs: number | undefined;

  constructor(db: Database, log: Logger) {
    this.db = db;
    this.log = log;
  }

  /** What fails here is done again with the next stamps. */
  async report(stamps: [HashTag, Stamp][]): Promise<void> {
    const unreported = stamps.flatMap(([tag, stamp]) => incidentsIn(stamp).map((incident) => ({ tag, incident })));
    for (const { incident } of unreported) this.logIncident(incident);
    this.logReplicas(mastersIn(stamps));

    // Another node may have reported an incident before this one saw it. Those from before its start are no news.
    const doubtMs = stamps.reduce((sum, [, stamp]) => sum + stamp.doubtMs, 0);
    if (doubtMs !== this.doubtMs) {
      for (const incident of (await readIncidents(this.db)).reverse()) {
        if (this.doubtMs === undefined) this.logged.add(incident.id);
        else this.logIncident(incident);
      }
      this.doubtMs = doubtMs;
    }
    if (unreported.length === 0) return;

    const confirm = this.db.beginChange();
    for (const [, [first]] of groupBy(unreported, ({ incident }) => incident.id)) {
      if (first) await recordIncident(this.db, first.incident);
    }
    // The control master may fail over next, and lose that.
    if (!(await confirm(['control']))) return;
    await Promise.all(unreported.map(({ tag, incident }) => forgetIncident(this.db.redis, tag, incident.id)));
  }

  private logIncident(incident: RedisIncident): void {
    if (this.logged.has(incident.id)) return;
    this.logged.add(incident.id);
    this.log.warn({ incident }, describeIncident(incident));
  }

  private logReplicas(masters: RedisMaster[]): void {
    const warnings = describeMissingReplicas(masters);
    for (const warning of warnings) if (!this.warnings.includes(warning)) this.log.warn(warning);
    if (warnings.length === 0 && this.warnings.length > 0) this.log.info('Redis is no longer short of a replica.');
    this.warnings = warnings;
  }
}
