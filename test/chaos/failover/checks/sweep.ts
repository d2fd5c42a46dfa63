// Opts out, deletes or erases every row that is stored, whatever its past. Then nobody may be left to send to.
import { inParallel } from '../clients/pace.ts';
import type { Drill } from '../drill.ts';
import { isReachable, readRows, type Subscriber } from './rows.ts';

const WAYS = ['an opt-out', 'a delete', 'an erasure'] as const;
/** Redis is well by now, so no request has long to be repeated. */
const SWEEP_MS = 10_000;

export async function checkSweep(drill: Drill) {
  const { caller, verdict, dice, readers } = drill;
  const rows = await readRows(drill);
  const phones = readers.phonesByToken();
  const ways = new Map(rows.map(({ token, userId }) => [token, dice.pick(userId ? WAYS : WAYS.slice(0, 2))]));
  const callFor = ({ platform, token, userId }: Subscriber) =>
    ({
      'an opt-out': {
        method: 'PUT',
        path: 'subscribers',
        body: { platform, token, optedOut: true },
        key: readers.keys.device,
      },
      'a delete': { method: 'DELETE', path: `subscribers?token=${encodeURIComponent(token)}` },
      'an erasure': { method: 'DELETE', path: `users/${userId}` },
    })[ways.get(token)];
  // One request for each token, as a client would make.
  await inParallel([...new Map(rows.map((row) => [row.token, row])).values()], (row) =>
    caller.insist(callFor(row), SWEEP_MS),
  );

  const left = await readRows(drill);
  for (const [token, way] of ways) {
    const missed = left.filter((row) => row.token === token && (way !== 'an opt-out' || isReachable(row)));
    const { name, household } = phones.get(token);
    verdict.check(
      'reachable',
      missed.length === 0,
      () => `${way} missed ${name}, after: ${household.diary.join('; ')}`,
    );
  }
  const { body } = await caller.insist({ method: 'POST', path: 'audience', body: { audience: 'all' } });
  verdict.check('reachable', body.count === 0, () => `A broadcast would still go to ${body.count}`);
}
