import { statSync } from 'node:fs';
import { basename } from 'node:path';
import type { Command } from 'commander';
import { iso } from '../../../shared/domain/common/clock.ts';
import { invalidField } from '../../../shared/domain/common/errors.ts';
import { restoreBackup, surveyBackup, type WaitingPushes } from '../../../shared/store/backup/restore.ts';
import { assertFit, defaultShards } from '../../../shared/store/store.ts';
import { auditCommand, runOnRedis } from '../maintenance/on-redis.ts';
import { readSettings } from '../settings.ts';
import { formatCount, print, table } from '../terminal/text.ts';

interface Report {
  takenAt: string;
  subscribers: number;
  shards: number;
  pausedApps: string[];
  unfinished: { app: string; id: string; createdAt: string; title: string }[];
  waitingPushes: WaitingPushes[];
}

function describe(report: Report, wantedShards = report.shards): string {
  const { takenAt, subscribers, shards, pausedApps, unfinished, waitingPushes } = report;
  const requests = waitingPushes.map(({ app, id, waiting }) => [app, id, formatCount(waiting)]);
  const rows = unfinished.map(({ app, id, createdAt, title }) => [app, id, createdAt, title]);
  return [
    `Restored ${formatCount(subscribers)} subscribers and all other data as of ${takenAt}. Shards: ${shards}.`,
    wantedShards !== shards && `That is not ${wantedShards}, because a backup's shards can only be multiplied.`,
    rows.length > 0 && '\nThese broadcasts were unfinished. Cancel any that has been sent or cancelled since.\n',
    rows.length > 0 && table([['APP', 'ID', 'FIRED', 'TEXT'], ...rows]),
    requests.length > 0 &&
      '\nThese requests had personal pushes waiting. Cancel any that has been sent or cancelled since, with ' +
        'POST /v1/apps/APP/pushes/ID/cancel.\n',
    requests.length > 0 && table([['APP', 'ID', 'WAITING'], ...requests]),
    pausedApps.length > 0 &&
      `\nThese apps are paused: ${pausedApps.join(', ')}. Start Salvo, and resume each on the panel's System page ` +
        'or with POST /v1/apps/APP/resume.',
  ]
    .filter(Boolean)
    .join('\n');
}

function run(file: string, options: { json?: boolean }): Promise<void> {
  const settings = readSettings();
  // It is read twice, which a pipe cannot be.
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw invalidField(file, 'there is no such file');
  return runOnRedis(settings, async (redis) => {
    await assertFit(redis);
    const survey = await surveyBackup(file, settings.shards ?? defaultShards(redis));
    const { subscribers, unfinished, waitingPushes } = await restoreBackup(redis, survey);
    const report: Report = {
      takenAt: iso(survey.header.takenAt),
      subscribers,
      shards: survey.split.to,
      pausedApps: [...survey.apps].sort(),
      unfinished: unfinished.map(({ app, id, createdAt, message }) => {
        return { app, id, createdAt: iso(createdAt), title: message.title ?? message.body ?? '' };
      }),
      waitingPushes,
    };
    const summary = `${formatCount(subscribers)} subscribers, as of ${report.takenAt}`;
    await auditCommand(redis, 'salvo restore', { action: 'data.restore', target: basename(file), summary });
    print(options, report, () => describe(report, settings.shards));
  });
}

export function define(command: Command): void {
  command
    .description(
      'Load a backup into an empty Redis, given SALVO_REDIS_URL or SALVO_DATA_DIR, with every app paused. ' +
        'On Redis Cluster, or with SALVO_SHARDS, the data is spread over more shards.',
    )
    .argument('<file>', 'a file that `salvo backup` wrote')
    .option('--json', 'print the result as JSON')
    .action(run);
}
