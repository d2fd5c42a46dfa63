import type { ReactNode } from 'react';
import { useHealth } from '../api/queries.ts';
import { useScope } from '../api/scope.ts';
import { Card } from '../ui/Card.tsx';
import { Skeleton } from '../ui/Loaded.tsx';
import { Page } from '../ui/Page.tsx';
import { PauseAppButton } from './AppPause.tsx';
import { AuditCard } from './AuditCard.tsx';
import { KeysCard } from './KeysCard.tsx';
import { Nodes } from './Nodes.tsx';
import { RedisCard } from './RedisCard.tsx';
import { Tubes } from './Tubes.tsx';

const REFRESH_MS = 2000;

export function SystemPage(): ReactNode {
  const { may } = useScope();
  const { health, error } = useHealth(REFRESH_MS);
  const unknown = error ? <p className="muted">Not known while Salvo cannot report.</p> : <Skeleton />;
  return (
    <Page title="System" lead="How Salvo and the push services are doing." actions={<PauseAppButton />}>
      <Card title="Providers and their tubes">{health ? <Tubes {...health} /> : unknown}</Card>
      <Card title="The ring of nodes">{health ? <Nodes nodes={health.nodes} /> : unknown}</Card>
      <RedisCard refreshMs={REFRESH_MS} />
      {may.administer && <KeysCard />}
      {may.administer && <AuditCard />}
    </Page>
  );
}
