import { statSync } from 'node:fs';
import { basename } from 'node:path';
import type { Command } from 'commander';
import { invalidField } from '../../../shared/domain/common/errors.ts';
import { restoreBackup } from '../../../shared/store/backup/restore.ts';
import { surveyBackup } from '../../../shared/store/backup/survey.ts';
import { untilReplicated } from '../../../shared/store/masters/long-wait.ts';
import { assertFit, defaultShards } from '../../../shared/store/store.ts';
import { auditCommand, runOnRedis } from '../maintenance/on-redis.ts';
import { auditSummaryOf, describe, reportOf } from '../maintenance/restore-report.ts';
import { readSettings } from '../settings.ts';
import { sayUnconfirmed } from '../terminal/confirmation.ts';
import { print } from '../terminal/text.ts';

interface Options {
  stopped?: boolean;
  json?: boolean;
}

function run(file: string, options: Options): Promise<void> {
  const settings = readSettings();
  // It is read twice, which a pipe cannot be.
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw invalidField(file, 'there is no such file');
  return runOnRedis(settings, async (redis) => {
    await assertFit(redis);
    const survey = await surveyBackup(file, settings.shards ?? defaultShards(redis));
    const report = reportOf(
      survey,
      await restoreBackup(redis, survey, { wasStopped: options.stopped }),
      options.stopped,
    );
    const summary = auditSummaryOf(report);
    await auditCommand(redis, 'salvo restore', { action: 'data.restore', target: basename(file), summary });
    const shards = [...Array(survey.split.to).keys()];
    if (!(await untilReplicated({ redis, shards }))) sayUnconfirmed();
    print(options, report, () => describe(report, settings.shards));
  });
}

export function define(command: Command): void {
  command
    .description(
      'Load a backup into an empty Redis, given SALVO_REDIS_URL or SALVO_DATA_DIR, with every app paused. ' +
        'What may have been sent since the backup is held back and listed. ' +
        'On Redis Cluster, or with SALVO_SHARDS, the data is spread over more shards.',
    )
    .argument('<file>', 'a file that `salvo backup` wrote')
    .option('--stopped', 'Salvo was stopped before the backup and has not run since, so hold nothing back')
    .option('--json', 'print the result as JSON')
    .action(run);
}
