import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { LiveStatus } from '../../../shared/client/index.ts';
import { useScope } from '../api/scope.ts';
import { DemoPhone, useDemoTray } from '../preview/DemoPhone.tsx';
import { Phone } from '../preview/Phone.tsx';
import { ActionButton } from '../ui/ActionButton.tsx';
import { Card } from '../ui/Card.tsx';
import { Facts } from '../ui/Facts.tsx';
import { Loaded } from '../ui/Loaded.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Page } from '../ui/Page.tsx';
import { describeAudience } from '../words/audience.ts';
import { inPanelWords } from '../words/errors.ts';
import { counted, moment } from '../words/format.ts';
import { LiveBadge } from './LiveBadge.tsx';
import { LockCard } from './LockCard.tsx';
import { liveKey, UpdateCard } from './UpdateCard.tsx';

const REFRESH_MS = 1000;

function NotStarted({ event: { id, start } }: { event: LiveStatus }): ReactNode {
  const { api, may } = useScope();
  return (
    <Notice
      tone="info"
      action={may.change(start) && <ActionButton action={() => api.cancel(id)}>Call it off</ActionButton>}
    >
      Nothing has been sent yet. <Link href={`/history/${id}`}>The start</Link>{' '}
      {start.state === 'scheduled' ? 'goes out in a few seconds.' : 'is waiting for someone to let it go.'}
    </Notice>
  );
}

function Delivery({ event }: { event: LiveStatus }): ReactNode {
  const { id, start, sequence, updates, channelId, channelSequence, fanOut, endedAt } = event;
  const isSent = (yes: boolean): string => (yes ? 'The latest update has been sent' : 'Sending the latest update');
  return (
    <Card title="Delivery">
      <Facts
        facts={{
          Audience: describeAudience(start.audience),
          Start: <Link href={`/history/${id}`}>Sent to {counted(start.counts.sent, 'phone')}</Link>,
          Updates: updates > 0 && `${updates}, the last at ${moment(event.updatedAt, true)}`,
          iPhones: channelId && sequence > 0 && isSent(channelSequence === sequence),
          'Other phones': fanOut && isSent(fanOut.state === 'done' && fanOut.sequence === sequence),
          Ended: endedAt && moment(endedAt),
          'Ends by itself': !endedAt && moment(event.endsAt),
        }}
      />
    </Card>
  );
}

function Event({ event }: { event: LiveStatus }): ReactNode {
  const { may } = useScope();
  const isDemo = useDemoTray() !== undefined;
  const { attributes, state, endedAt, hasStarted, problems } = event;
  return (
    <div className="with-aside">
      <div className="stack">
        {!hasStarted && !endedAt && <NotStarted event={event} />}
        {problems.map((problem) => (
          <Notice key={problem} tone="warn">
            {inPanelWords(problem)}
          </Notice>
        ))}
        {may.change(event.start) && !endedAt && <UpdateCard event={event} />}
        <Delivery event={event} />
      </div>
      <div className="stack sticky">
        {isDemo ? (
          <DemoPhone />
        ) : (
          <Card title="The card now">
            <Phone platform="ios" label="A sketch of the card">
              <LockCard {...{ attributes, state }} isEnded={Boolean(endedAt)} />
            </Phone>
          </Card>
        )}
      </div>
    </div>
  );
}

export function LivePage({ id }: { id: string }): ReactNode {
  const { api } = useScope();
  const query = useQuery({
    queryKey: liveKey(api.name, id),
    queryFn: ({ signal }) => api.live.status(id, { signal }),
    refetchInterval: REFRESH_MS,
  });
  const event = query.data;
  return (
    <Page
      title={event?.alert.title ?? 'Live event'}
      lead={event?.alert.body}
      actions={event && <LiveBadge event={event} />}
    >
      <Loaded query={query}>{(loaded) => <Event event={loaded} />}</Loaded>
    </Page>
  );
}
