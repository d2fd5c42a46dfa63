// What Salvo says about Redis's masters and replicas.
import { z } from 'zod';
import { DAY_MS } from '../common/clock.ts';

export const INCIDENT_CAUSES = ['failover', 'restart'] as const;

const incidentSchema = z.object({
  id: z.string(),
  cause: z.enum(INCIDENT_CAUSES),
  from: z.string().describe('Everything written before this is still there.'),
  to: z.string().describe('When Salvo first used the new master.'),
});
/** A change of master that may have lost the writes between `from` and `to`. */
export type RedisIncident = z.infer<typeof incidentSchema>;

const masterSchema = z.object({
  holds: z
    .array(z.union([z.int(), z.literal('control')]))
    .describe('Its shards, and `control` for all that is shared.'),
  replicas: z.int().describe('Those that are keeping up.'),
  missingReplicas: z.int().describe('How many more it has had in the last day.'),
  isWaiting: z.boolean().describe('A missing replica is still waited for, so no change is confirmed.'),
});
export type RedisMaster = z.infer<typeof masterSchema>;

export const redisReportSchema = z.object({
  masters: z.array(masterSchema),
  incidents: z.array(incidentSchema).describe('Failovers, and restarts that may have lost writes. Newest first.'),
});
export type RedisReport = z.infer<typeof redisReportSchema>;

/** Whether it is still worth a warning. */
export function isRecent({ to }: RedisIncident, now: number): boolean {
  return now - Date.parse(to) < DAY_MS;
}

export function describeIncident({ cause, from, to }: RedisIncident): string {
  return cause === 'failover'
    ? `Redis failed over. Writes from ${from} to ${to} may be lost, except for changes that Salvo confirmed.`
    : `Redis restarted. Writes from ${from} to ${to} may be lost, if they had not reached its disk.`;
}

function effectOf({ replicas, isWaiting }: RedisMaster): string {
  if (isWaiting) return 'No change is confirmed until the replica is back, or has been silent for a minute.';
  return replicas > 0 ? 'Changes are confirmed by the rest.' : 'Changes are kept on that master alone.';
}

/** A warning for each master that lacks one. */
export function describeMissingReplicas(masters: RedisMaster[]): string[] {
  return masters
    .filter(({ missingReplicas, isWaiting }) => missingReplicas > 0 || isWaiting)
    .map((master) => {
      const which = masters.length > 1 ? ` of the hash tags ${master.holds.join(', ')}` : '';
      const lacking = master.missingReplicas > 1 ? `${master.missingReplicas} replicas` : 'a replica';
      return `Redis's master${which} is without ${lacking} that it had. ${effectOf(master)}`;
    });
}
