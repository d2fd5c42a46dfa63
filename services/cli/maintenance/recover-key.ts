import { pino } from 'pino';
import type { NewKey } from '../../../shared/domain/access/access.ts';
import { createKey } from '../../../shared/store/access/api-keys.ts';
import { openStore } from '../../../shared/store/store.ts';
import { findRedis } from '../local-redis/local-redis.ts';
import { readSettings } from '../settings.ts';
import { sayUnconfirmed } from '../terminal/confirmation.ts';
import { auditCommand, explainOutage } from './on-redis.ts';

const ACTOR = 'salvo keys recover';

/** Whoever can reach Redis owns the data already, so this asks for no key. */
export async function recoverAdminKey(): Promise<NewKey> {
  const settings = readSettings();
  const store = await openStore({
    url: await findRedis(settings),
    log: pino({ enabled: false }),
    shards: settings.shards,
  });
  try {
    const confirm = store.beginChange();
    const made = await createKey(store, { name: 'recovered admin', role: 'admin' });
    await auditCommand(store.redis, ACTOR, { action: 'key.create', target: made.id, summary: `${made.name} (admin)` });
    if (!(await confirm(['control']))) sayUnconfirmed();
    return made;
  } catch (error) {
    return explainOutage(error);
  } finally {
    store.close();
  }
}
