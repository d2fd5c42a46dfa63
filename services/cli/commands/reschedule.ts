import type { Command } from 'commander';
import { timingFlags, withTimingOptions } from '../client/broadcast-options.ts';
import { defineControl } from '../client/control.ts';

export function define(command: Command): void {
  withTimingOptions(command).option('--now', 'send it at once');
  defineControl(command, 'Change the timing of a broadcast that has not started.', (app, id, flags) =>
    app.update(id, { ...(flags.now ? { sendAt: null } : {}), ...timingFlags(flags) }),
  );
}
