// Firing a draft, and finding out what became of a Fire that got no answer.
import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef, useState } from 'react';
import { useLocation } from 'wouter';
import { ApiError, type Status } from '../../../shared/client/index.ts';
import { useAction } from '../api/action.ts';
import { queryClient } from '../api/client.ts';
import { useScope } from '../api/scope.ts';
import { statusKey, type TimedStatus } from '../api/use-status.ts';
import { useDraftSync } from '../drafts/sync.ts';
import { requestOf } from './draft.ts';
import { type Drafts, forked, type Saved, useDrafts } from './drafts.ts';
import { findTwin } from './twin.ts';

const ASK_AGAIN_MS = 2000;

/** A draft that has gone out is removed. If it may have changed since, it stays, as one that can be fired anew. */
export function settle(drafts: Drafts, { id, idempotencyKey }: Saved, sent: string[], broadcast: Status): void {
  const saved = drafts.get(id);
  if (saved?.idempotencyKey !== idempotencyKey) return;
  if (sent.every((body) => body === JSON.stringify(requestOf(saved.draft)))) drafts.remove(id);
  else drafts.update(id, { ...forked(), firedAs: broadcast.id });
}

/** Only Salvo's own refusal shows that a request made no broadcast. */
const isRefusal = (error: unknown): boolean =>
  error instanceof ApiError && error.status >= 400 && error.status < 500 && error.code !== 'bad-response';

/** Asks whether an unanswered Fire got through, until it has. Firing again unasked could send news hours late. */
export function useFiredUnseen(saved: Saved, isEnabled = true): Status | undefined {
  const { api } = useScope();
  const { idempotencyKey, unanswered } = saved;
  const { data } = useQuery({
    queryKey: ['fired-with', api.name, idempotencyKey],
    queryFn: ({ signal }) => api.broadcastPage({ idempotencyKey }, { signal }),
    enabled: isEnabled && unanswered.length > 0,
    refetchInterval: ASK_AGAIN_MS,
  });
  return data?.broadcasts[0];
}

interface Firing {
  /** Fires, unless it finds a twin. Called again while that twin is shown, it fires anyway. */
  fire(): void;
  twin?: Status;
  dismissTwin(): void;
  isPending: boolean;
  /** A Fire has left, and nobody knows yet whether it got through. */
  isUnsure: boolean;
  error: Error | null;
}

/** Use it in a component that is keyed by the draft's id, so that nothing of one Fire carries over to the next draft. */
export function useFire(saved: Saved): Firing {
  const { api } = useScope();
  const drafts = useDrafts();
  const sync = useDraftSync();
  const [, navigate] = useLocation();
  const [twin, setTwin] = useState<Status>();
  const isShown = useRef(false);
  useEffect(() => {
    isShown.current = true;
    return () => {
      isShown.current = false;
    };
  }, []);

  const { mutate, isPending, error } = useAction(() => sync.holding(saved, send));

  async function send(revision: Promise<number>): Promise<void> {
    const { id, sharedAs, idempotencyKey, unanswered } = saved;
    const request = requestOf(saved.draft);
    const body = JSON.stringify(request);
    // A retry would find its own first try.
    const found = twin || unanswered.length > 0 ? undefined : await findTwin(api, request.message);
    setTwin(found);
    const draft = { id: sharedAs, revision: await revision };
    if (found || !drafts.get(id)) return;
    // Stored before the request leaves, in case the page is reloaded before the answer.
    drafts.update(id, { unanswered: [...new Set([...unanswered, body])] });
    const askedAt = performance.now();
    const broadcast = await api.fire({ ...request, draft }, { idempotencyKey }).catch((cause) => {
      if (isRefusal(cause)) drafts.update(id, { unanswered });
      throw cause;
    });
    // Undo is there at once, without waiting for the report to be read.
    queryClient.setQueryData<TimedStatus>(statusKey(api.name, broadcast.id), { status: broadcast, askedAt });
    // An editor who has gone on to something else is left there, and the draft's row tells them.
    if (isShown.current) show(broadcast, [body]);
  }

  function show(broadcast: Status, sent: string[]): void {
    navigate(`/history/${broadcast.id}`);
    settle(drafts, saved, sent, broadcast);
  }

  const unseen = useFiredUnseen(saved, !isPending);
  useEffect(() => {
    if (unseen) show(unseen, saved.unanswered);
  });

  const isUnsure = saved.unanswered.length > 0 && !isPending;
  return {
    fire: () => mutate(),
    dismissTwin: () => setTwin(undefined),
    error: isUnsure && !isRefusal(error) ? null : error,
    ...{ twin, isPending, isUnsure },
  };
}
