import { HOST, IMPATIENT_MS, isMaster, PATIENT_MS, startServer, watchMaster } from '../../../redis/servers.ts';
import { type Fleet, until } from '../../fleet.ts';
import { startNode } from './node.ts';
import type { ReplyLoss } from './reply-loss.ts';
import { inStep, promoted, type Topology } from './topology.ts';

export async function sentinelTopology(fleet: Fleet, replyLoss: ReplyLoss, replicas: number): Promise<Topology> {
  const start = (lines: string[]) =>
    startNode(fleet, replyLoss, (port) =>
      startServer(fleet, [`replica-announce-port ${port}`, ...lines], { hasTls: false }),
    );
  const group = [await start([])];
  while (group.length <= replicas) group.push(await start([`replicaof ${HOST} ${group[0].publicPort}`]));
  await inStep(group);
  const { url, ask, names } = await watchMaster(fleet, group[0].publicPort, false);
  // It learns of replicas sooner, and does not stand still for half a minute when the machine is busy.
  await ask('DEBUG', 'INFO-PERIOD', 1000, 'TILT-TRIGGER', PATIENT_MS);

  return {
    url,
    groups: [group],
    async choose(nodes, heir) {
      for (const node of nodes) await node.client.config('SET', 'replica-priority', node === heir ? 1 : 0);
      await until('the sentinel knows which replica to promote', async () => {
        const known = (await ask('REPLICAS', 'main')).split(/(?:^|,)name,/).slice(1);
        const isReady = (text: string) =>
          text.includes('link-status,ok') &&
          text.includes(`slave-priority,${text.includes(`,port,${heir.publicPort},`) ? 1 : 0},`);
        return known.length === replicas && known.every(isReady);
      });
    },
    async handOver(heir) {
      await until('the sentinel names the new master', async () => {
        // It refuses while a failover is under way, and on a busy machine it may give one up.
        if (!(await isMaster(heir))) await ask('FAILOVER', 'main').catch(() => {});
        return names(heir.publicPort);
      });
    },
    async replace(_master, heir) {
      await ask('SET', 'main', 'down-after-milliseconds', IMPATIENT_MS);
      await promoted(heir);
      await ask('SET', 'main', 'down-after-milliseconds', PATIENT_MS);
      await until('the sentinel names the new master', () => names(heir.publicPort));
    },
    rejoin: (dead, heir) => dead.startAgain(['--replicaof', HOST, String(heir.publicPort)]),
  };
}
