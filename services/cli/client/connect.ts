// How a command that calls the HTTP API gets its client: `withAppOptions` when it is defined, `connectApp` when it runs.
import type { Command } from 'commander';
import { type AppClient, SalvoClient } from '../../../shared/client/index.ts';
import { invalidField } from '../../../shared/domain/common/errors.ts';
import { readClientSettings } from '../settings.ts';
import { sayRepeating, sayUnconfirmed } from '../terminal/confirmation.ts';

export interface AppOptions {
  app?: string;
  json?: boolean;
}

const VARIABLES_HELP = `
Variables:
  SALVO_URL  the server (default: http://127.0.0.1:8080)
  SALVO_KEY  an API key`;

export function withClientOptions(command: Command): Command {
  return command.option('--json', 'print the result as JSON').addHelpText('after', VARIABLES_HELP);
}

export function withAppOptions(command: Command): Command {
  return withClientOptions(command.option('--app <name>', 'the app; not needed if the key sees only one'));
}

export function connect(): SalvoClient {
  return new SalvoClient({ ...readClientSettings(), onRepeating: sayRepeating, onUnconfirmed: sayUnconfirmed });
}

export async function connectApp({ app }: AppOptions): Promise<AppClient> {
  const client = connect();
  const names = app ? [app] : (await client.apps()).map(({ name }) => name);
  if (names.length !== 1)
    throw invalidField('--app', `name one of this key's apps: ${names.join(', ') || 'it has none'}`);
  return client.app(names[0] as string);
}
