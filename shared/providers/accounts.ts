import { PLATFORMS, type Platform } from '../domain/common/fields.ts';
import type { Account, Service } from './account.ts';
import { DEFINITIONS, type ProviderSettings, routesOf } from './registry.ts';
import { Section } from './settings.ts';

type Accounts = Partial<Record<Platform, Account>>;

/** A platform that several providers serve has a service for each, and an account if any has credentials. */
function accountFor(platform: Platform, loaded: Map<string, Accounts | undefined>): Account | undefined {
  const routes = routesOf(platform).map((route) => ({ ...route, account: loaded.get(route.key)?.[platform] }));
  const accounts = routes.flatMap(({ account }) => account ?? []);
  const [own, ...others] = routes;
  if (accounts.length === 0 || others.length === 0) return accounts[0];
  return {
    scopes: accounts.flatMap(({ scopes }) => scopes),
    // Which service an address belongs to never changes here, and each service has its own revision.
    revision: '',
    quota: own?.account?.quota,
    serviceOf(address) {
      for (const { takes, service } of others) if (takes?.(address)) return service;
      return '';
    },
    service: (name) => routes.find(({ service }) => service === name)?.account?.service(''),
    // The others are checked under their own platforms.
    diagnose: async () => own?.account?.diagnose() ?? [],
  };
}

/** Reads and checks an app's credentials. An error names the key at fault and never quotes a secret. */
export function loadAccounts(appName: string, app: ProviderSettings): Accounts {
  const loaded = new Map(
    DEFINITIONS.map(([key, { load }]) => [
      key,
      app[key] && load(app[key], new Section(`apps.${appName}.${key}`, app[key])),
    ]),
  );
  const accounts = PLATFORMS.map((platform) => [platform, accountFor(platform, loaded)]);
  return Object.fromEntries(accounts.filter(([, account]) => account));
}

/** The service that would carry a push to this address, if the app has credentials for it. */
export function serviceFor(account: Account | undefined, address: string): Service | undefined {
  return account?.service(account.serviceOf?.(address) ?? '');
}
