import type { Logger } from 'pino';
import type { LiveConfig } from '../../shared/config/config.ts';
import type { Store } from '../../shared/store/store.ts';

/** What the API's operations work with. They know nothing of HTTP. */
export interface Context {
  store: Store;
  config: LiveConfig;
  log: Logger;
}
