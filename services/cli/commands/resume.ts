import type { Command } from 'commander';
import { defineControl } from '../client/control.ts';

export function define(command: Command): void {
  defineControl(command, 'Let a paused broadcast go on.', (app, id) => app.resume(id));
}
