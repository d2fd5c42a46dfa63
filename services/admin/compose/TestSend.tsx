import { useQuery } from '@tanstack/react-query';
import { Smartphone } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Message, Target } from '../../../shared/client/index.ts';
import { testersOf } from '../../../shared/domain/broadcasts/requests.ts';
import { useAction } from '../api/action.ts';
import { useScope } from '../api/scope.ts';
import { hasWords, tidy } from '../message/wording.ts';
import { DEMO_READER, DemoPhone, useDemoTray } from '../preview/DemoPhone.tsx';
import { DeviceOutcome } from '../report/TraceCard.tsx';
import { Button } from '../ui/Button.tsx';
import { Chips } from '../ui/Chips.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { DialogButton } from '../ui/DialogButton.tsx';
import { ErrorNotice, Notice } from '../ui/Notice.tsx';
import { useStored } from '../ui/use-stored.ts';
import { shortToken } from '../words/names.ts';

const REFRESH_MS = 500;

/** A tester gets every version of an A/B test, not one at random. */
function versionsOf(message: Message): Message[] {
  const tested = message.variants?.filter(({ share }) => share) ?? [];
  return tested.length > 0
    ? tested.map((version) => ({ ...message, variants: [{ ...version, share: 100 }] }))
    : [message];
}

/** What the providers answered for one tester's devices. */
function Outcomes({ id, target }: { id: string; target: Target }): ReactNode {
  const { api } = useScope();
  const { data, error } = useQuery({
    queryKey: ['trace', api.name, id, target],
    queryFn: ({ signal }) => api.trace(id, target, { signal }),
    refetchInterval: ({ state }) =>
      Boolean(state.data?.devices.some(({ outcome }) => outcome === 'pending')) && REFRESH_MS,
  });
  if (!data) return <ErrorNotice error={error} />;
  const name = 'userId' in target ? target.userId : shortToken(target.token);
  return data.devices.map((device) =>
    device.id ? (
      <DeviceOutcome key={device.id} device={device} />
    ) : (
      <Notice key={name} tone="warn">
        No device belongs to {name}.
      </Notice>
    ),
  );
}

function TestSendDialog({ message, onClose }: { message: Message; onClose(): void }): ReactNode {
  const { api, session } = useScope();
  const isDemo = useDemoTray() !== undefined;
  const [{ userIds, tokens }, change] = useStored(`testers:${session.id}:${api.name}`, () => ({
    userIds: [] as string[],
    tokens: [] as string[],
  }));
  const targets = testersOf({ userIds, tokens });
  const send = useAction(async () => {
    if (!hasWords(message)) throw new Error('Write a title or a message first.');
    if (targets.length === 0) throw new Error('Name at least one user or device.');
    const sending = versionsOf(tidy(message)).map((version) => api.sendTest({ userIds, tokens, message: version }));
    return (await Promise.all(sending)).flatMap(({ id }) => targets.map((target) => ({ id, target })));
  });
  return (
    <Dialog
      title="Send a test"
      onClose={onClose}
      onSubmit={send.mutate}
      error={send.error}
      actions={
        <Button type="submit" look="primary" busy={send.isPending}>
          Send the test
        </Button>
      }
    >
      <p className="muted">
        It goes to these devices alone, at once, even in quiet hours. They are remembered for next time.
      </p>
      <Chips
        label="Users"
        known={isDemo ? [DEMO_READER] : []}
        other="A user id"
        chosen={userIds}
        onChange={(chosen) => change({ userIds: chosen })}
      />
      <Chips
        label="Devices"
        nameOf={shortToken}
        other="A push token"
        chosen={tokens}
        onChange={(chosen) => change({ tokens: chosen })}
      />
      {send.data?.map((sent) => (
        <Outcomes key={JSON.stringify(sent)} {...sent} />
      ))}
      {send.data && <DemoPhone />}
    </Dialog>
  );
}

export function TestSendButton({ message }: { message: Message }): ReactNode {
  return (
    <DialogButton
      look="quiet"
      icon={Smartphone}
      dialog={(close) => <TestSendDialog message={message} onClose={close} />}
    >
      Send a test first
    </DialogButton>
  );
}
