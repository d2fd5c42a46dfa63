import type { ReactNode } from 'react';
import { dismissUnconfirmed, useConfirmation } from '../api/confirmation.ts';
import { moment } from '../words/format.ts';
import { Button } from './Button.tsx';
import { Notice } from './Notice.tsx';

export function RepeatingNotice(): ReactNode {
  return (
    useConfirmation().repeating > 0 && (
      <Notice tone="warn">
        <strong>Your change has taken effect, but is not yet safe.</strong> Salvo's database (Redis) has no second copy
        of it. Keep this tab open until this notice goes, which can take a minute.
      </Notice>
    )
  );
}

export function UnconfirmedNotice(): ReactNode {
  const { unconfirmedAt } = useConfirmation();
  return (
    unconfirmedAt && (
      <Notice tone="warn" action={<Button onClick={dismissUnconfirmed}>Dismiss</Button>}>
        <strong>What you sent or changed at {moment(unconfirmedAt)} has taken effect, but was not confirmed.</strong>{' '}
        Salvo's database (Redis) had no second copy of it, so it could be undone. Check in a minute that it is still
        there.
      </Notice>
    )
  );
}
