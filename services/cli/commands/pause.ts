import type { Command } from 'commander';
import { defineControl } from '../client/control.ts';

export function define(command: Command): void {
  defineControl(command, 'Hold a broadcast. Its TTL runs on.', (app, id) => app.pause(id));
}
