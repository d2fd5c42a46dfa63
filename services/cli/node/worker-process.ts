// The entry point of a forked worker. Its one argument is its group.
import { runUntilStopped } from '../process/lifetime.ts';
import { readSettings } from '../settings.ts';
import { openNode } from './context.ts';
import { workHere } from './workers.ts';

await runUntilStopped(async (lifetime) => {
  const settings = readSettings();
  await workHere(await openNode(settings, lifetime, () => String(settings.redisUrl)), String(process.argv[2]));
  // A send fails only once the parent is gone, which ends this process too.
  process.send?.('working', () => {});
});
