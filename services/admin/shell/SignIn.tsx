import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { client, sessionHasEnded, setSession } from '../api/client.ts';
import { Button } from '../ui/Button.tsx';
import { TextField } from '../ui/Field.tsx';
import { ErrorNotice, Notice } from '../ui/Notice.tsx';
import { LonePage } from './Brand.tsx';
import { SingleSignOn } from './SingleSignOn.tsx';

export function SignIn({ earlierError }: { earlierError: Error | null }): ReactNode {
  const [key, setKey] = useState('');
  const signIn = useMutation({ mutationFn: () => client.signIn(key.trim()), onSuccess: setSession });
  const options = useQuery({ queryKey: ['sign-in'], queryFn: ({ signal }) => client.signInOptions({ signal }) });
  const url = options.data?.singleSignOnUrl;
  return (
    <LonePage>
      <h1>Sign in</h1>
      {sessionHasEnded() && (
        <Notice tone="info">
          Your session has ended: it ran out, you signed out in another tab, your key expired or was revoked, or Salvo
          was restored from a backup. The end of a session deletes no drafts.
        </Notice>
      )}
      {url && <SingleSignOn url={url} />}
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          signIn.mutate();
        }}
      >
        <TextField
          label={url ? 'Or use a key' : 'Your key'}
          hint="Whoever runs Salvo can make you one. The first admin key is made when Salvo first starts."
          type="password"
          autoComplete="current-password"
          autoFocus
          required
          value={key}
          onChange={setKey}
        />
        <ErrorNotice error={signIn.isIdle ? earlierError : signIn.error} />
        <Button type="submit" look={url ? 'plain' : 'primary'} busy={signIn.isPending}>
          Sign in
        </Button>
      </form>
    </LonePage>
  );
}
