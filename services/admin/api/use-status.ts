import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { Status } from '../../../shared/client/index.ts';
import { secondsBetween } from '../words/format.ts';
import { useScope } from './scope.ts';

/** A start that is further off is only stated. */
export const COUNTDOWN_SECONDS = 60;

export interface TimedStatus {
  status: Status;
  /** When the request left, by `performance.now()`. Counting from then allows for the time that an Undo takes to arrive. */
  askedAt: number;
}

export const isFarOff = ({ now, firstDueAt }: Status): boolean => secondsBetween(now, firstDueAt) > COUNTDOWN_SECONDS;

function refreshMs(status: Status | undefined): number {
  if (!status || status.finishedAt) return 3000;
  return status.state === 'waiting' || isFarOff(status) ? 2000 : 500;
}

export const statusKey = (app: string, id: string): string[] => ['status', app, id];

export function useStatus(id: string): UseQueryResult<TimedStatus> {
  const { api } = useScope();
  return useQuery({
    queryKey: statusKey(api.name, id),
    queryFn: async ({ signal }) => ({ askedAt: performance.now(), status: await api.status(id, { signal }) }),
    refetchInterval: ({ state }) => refreshMs(state.data?.status),
    // An answer from an earlier visit would offer controls that no longer hold.
    gcTime: 1000,
  });
}
