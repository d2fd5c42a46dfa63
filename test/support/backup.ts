// Backs a stack up and restores it, in the test's process.
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { writeArchive } from '../../shared/store/backup/archive.ts';
import { readEverything } from '../../shared/store/backup/backup.ts';
import { restoreBackup } from '../../shared/store/backup/restore.ts';
import { surveyBackup } from '../../shared/store/backup/survey.ts';
import { connect } from '../../shared/store/redis/connect.ts';
import { useFolder } from './process.ts';
import { startRedis } from './redis.ts';
import { useStack } from './stack.ts';

/** `between` runs after each of the backup's reads. */
export async function backUp({ store }, between = async () => {}) {
  const file = join(useFolder(), 'backup');
  async function* interleaved() {
    for await (const entries of readEverything(store.redis, store.clock.now())) {
      yield entries;
      await between();
    }
  }
  await writeArchive(interleaved(), createWriteStream(file));
  return file;
}

export async function useEmptyRedis(...args: string[]) {
  const server = await startRedis(['--appendfsync', 'no', ...args]);
  const redis = await connect(server.url, () => {});
  onTestFinished(() => Promise.all([redis.disconnect(), server.stop()]));
  return { redis, url: server.url, server };
}

/** A Salvo on a restored Redis. The restore and that Salvo both run at `at`. */
export async function useRestored(file: string, shards: number, { wasStopped = false, ...options } = {}) {
  const { redis, url } = await useEmptyRedis();
  const shiftMs = options.at ? Date.parse(options.at) - Date.now() : 0;
  const survey = await surveyBackup(file, shards);
  const restored = await restoreBackup(redis, survey, { wasStopped, clockShiftMs: () => shiftMs });
  const at = new Date(Date.now() + shiftMs).toISOString();
  return { ...(await useStack({ redisUrl: url, ...options, at })), restored };
}
