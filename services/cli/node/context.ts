import { type Logger, pino } from 'pino';
import type { LiveConfig } from '../../../shared/config/config.ts';
import { watchConfig } from '../../../shared/config/watch.ts';
import { openStore, type Store } from '../../../shared/store/store.ts';
import type { Lifetime } from '../process/lifetime.ts';
import type { Settings } from '../settings.ts';
import { tuneCollector } from './tuning.ts';

/** What the parts of a running process share. */
export interface NodeContext {
  settings: Settings;
  lifetime: Lifetime;
  log: Logger;
  config: LiveConfig;
  store: Store;
}

/** Loads the config and then opens the store, so a bad file is reported before any Redis is started. */
export async function openNode(
  settings: Settings,
  lifetime: Lifetime,
  locateRedis: (log: Logger) => Promise<string> | string,
): Promise<NodeContext> {
  tuneCollector();
  const log = pino({ level: settings.logLevel ?? 'info' });
  const { config } = watchConfig(settings.configFile, log);
  const redisUrl = await locateRedis(log);
  const store = await openStore({ url: redisUrl, log, shards: settings.shards });
  lifetime.addResource(store.close);
  return { settings: { ...settings, redisUrl }, lifetime, log, config, store };
}
