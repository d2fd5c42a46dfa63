// Each broadcast has one coordinator job, from firing until it leaves the history. Its due time is its lease.
import type { Broadcast } from '../../domain/broadcasts/broadcast.ts';
import type { Database } from '../database.ts';
import { keys } from '../keys.ts';
import { CHANGED } from '../nodes/doorbell.ts';
import { numberPairs, Transaction } from '../redis/transaction.ts';

const LEASE_MS = 5000;
const JOBS_PER_READ = 25;
/** How far ahead the clock of the node that fired may be. */
const CLOCK_SLACK_MS = 50;

export interface CoordinatorJob extends Pick<Broadcast, 'app' | 'id'> {
  dueAt: number;
}

export function coordinatorOf({ app, id }: Pick<Broadcast, 'app' | 'id'>): string {
  return `${app} ${id}`;
}

/** Some jobs that are due by `until`: the newest, so that no backlog hides them, and the oldest. */
export async function readCoordinators(db: Database, now: number, until: number): Promise<CoordinatorJob[]> {
  const limit = ['WITHSCORES', 'LIMIT', 0, JOBS_PER_READ];
  const due = await new Transaction()
    .add('ZREVRANGEBYSCORE', keys.coordinators, now + CLOCK_SLACK_MS, '-inf', ...limit)
    .add('ZRANGEBYSCORE', keys.coordinators, '-inf', until, ...limit)
    .replies<string[]>(db.redis);
  return numberPairs(due.flat()).map(([entry, dueAt]) => {
    const [app = '', id = ''] = entry.split(' ');
    return { app, id, dueAt };
  });
}

/** Moves a job to `dueAt`, or removes it, unless someone has taken or hastened it since it was read. */
export function moveCoordinator(
  db: Database,
  job: CoordinatorJob,
  dueAt: number | undefined,
  wakeup?: string,
): Promise<boolean> {
  const entry = coordinatorOf(job);
  const move = new Transaction().expect('ZSCORE', keys.coordinators, entry, String(job.dueAt));
  if (dueAt === undefined) move.add('ZREM', keys.coordinators, entry);
  else move.add('ZADD', keys.coordinators, dueAt, entry);
  if (wakeup) move.publish(wakeup);
  return move.commit(db.redis, 'running-work');
}

export async function claimCoordinator(db: Database, job: CoordinatorJob): Promise<CoordinatorJob | undefined> {
  const dueAt = db.clock.now() + LEASE_MS;
  return (await moveCoordinator(db, job, dueAt)) ? { ...job, dueAt } : undefined;
}

export async function hastenCoordinator(db: Database, broadcast: Pick<Broadcast, 'app' | 'id'>): Promise<void> {
  await new Transaction()
    .add('ZADD', keys.coordinators, 'XX', db.clock.now(), coordinatorOf(broadcast))
    .publish(CHANGED)
    .commit(db.redis, 'running-work');
}
