import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Platform } from '../../../shared/client/index.ts';
import { useScope } from '../api/scope.ts';
import { type CardContent, LockCard } from '../live/LockCard.tsx';
import type { Wording } from '../message/wording.ts';
import { Card } from '../ui/Card.tsx';
import { moment } from '../words/format.ts';
import { Phone, Push } from './Phone.tsx';

export const DEMO_READER = 'demo-reader';
const TRAY_SIZE = 3;

interface Arrival extends Wording {
  at: string;
  platform: Platform;
  collapseId: string;
  card?: CardContent;
}

/** What has reached the simulated phone, newest first. Undefined outside `salvo demo`. */
export function useDemoTray(): Arrival[] | undefined {
  const { api, may } = useScope();
  // Looking for the demo's reader first spares every other installation a failed request.
  const readers = useQuery({
    queryKey: ['demo-reader', api.name],
    queryFn: () => api.lookUp({ userId: DEMO_READER }),
    enabled: may.manageSubscribers,
    staleTime: 'static',
  });
  const { data } = useQuery({
    queryKey: ['demo-phone', api.name],
    queryFn: ({ signal }) =>
      api.transport.json<{ pushes: Arrival[] }>({ method: 'GET', path: '/v1/demo/phone', signal }),
    enabled: Boolean(readers.data?.length),
    refetchInterval: ({ state }) => state.data !== undefined && 700,
  });
  return data?.pushes;
}

export function DemoPhone(): ReactNode {
  const tray = useDemoTray();
  return (
    tray && (
      <Card title="Simulated phone">
        <Phone platform={tray[0]?.platform ?? 'ios'} label="The simulated phone's lock screen">
          <div className="arriving stack tight" aria-live="polite">
            {tray
              .slice(0, TRAY_SIZE)
              .map((push) =>
                push.card ? (
                  <LockCard key={push.collapseId} {...push.card} />
                ) : (
                  <Push key={`${push.collapseId} ${push.at}`} wording={push} when={moment(push.at)} />
                ),
              )}
          </div>
        </Phone>
        <p className="hint">What has arrived for the user {DEMO_READER}.</p>
      </Card>
    )
  );
}
