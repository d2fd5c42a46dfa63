import { pino } from 'pino';
import type { AuditEntry } from '../../../shared/domain/access/access.ts';
import { iso } from '../../../shared/domain/common/clock.ts';
import { errorText, SalvoError } from '../../../shared/domain/common/errors.ts';
import { appendAudit } from '../../../shared/store/access/audit.ts';
import { type Connection, connect } from '../../../shared/store/redis/connect.ts';
import { isOutage } from '../../../shared/store/redis/faults.ts';
import { runningLocalRedis, startLocalRedis } from '../local-redis/local-redis.ts';
import { EXIT } from '../process/exit.ts';
import { runUntilStopped } from '../process/lifetime.ts';
import type { Settings } from '../settings.ts';

export function explainOutage(error: unknown): never {
  if (error instanceof SalvoError || !isOutage(error)) throw error;
  throw new SalvoError('unavailable', `Redis stopped answering (${errorText(error)}). Run the command again.`);
}

/** Does a job straight on Redis, and exits. If the local Redis is meant and does not run, it runs for that long. */
export function runOnRedis(settings: Settings, job: (redis: Connection) => Promise<void>): Promise<void> {
  const { redisUrl, dataDir, redisMaxMemory } = settings;
  return runUntilStopped(async (lifetime) => {
    process.exitCode = EXIT.interrupted;
    const url =
      redisUrl ??
      (await runningLocalRedis(dataDir)) ??
      (await startLocalRedis(dataDir, pino({ enabled: false }), lifetime, redisMaxMemory));
    const redis = await connect(url, () => {});
    lifetime.addResource(() => redis.disconnect());
    await job(redis).catch(explainOutage);
    process.exitCode = 0;
    await lifetime.end();
  });
}

/** Records what a command did straight on Redis. It has no key, so its own name stands for the actor. */
export async function auditCommand(
  redis: Connection,
  actor: string,
  what: Pick<AuditEntry, 'action' | 'target' | 'summary'>,
): Promise<void> {
  await appendAudit({ redis }, { at: iso(Date.now()), actor, actorId: actor, apps: null, ...what });
}
