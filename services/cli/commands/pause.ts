import type { Command } from 'commander';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { isUnderWay } from '../../../shared/domain/reports/status.ts';
import { defineControl } from '../client/control.ts';

export function define(command: Command): void {
  defineControl(command, 'Hold a broadcast. Its TTL runs on.', async (app, id) => {
    const status = await app.pause(id);
    if (!isUnderWay(status))
      throw new SalvoError('conflict', 'Too late: it has ended, so there is nothing left to pause.');
    return status;
  });
}
