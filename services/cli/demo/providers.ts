import { fork } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import type { Platform } from '../../../shared/domain/common/fields.ts';
import type { Stats } from '../../simulator/simulator.ts';
import type { Lifetime } from '../process/lifetime.ts';
import { terminate } from '../process/supervise.ts';

const MAX_PHONE_PUSHES = 20;

export interface PhonePush {
  at: string;
  platform: Platform;
  title: string;
  body: string;
  image?: string;
  collapseId: string;
  /** Set for a live event. */
  card?: { attributes: object; state: object; isEnded: boolean };
}

export type ProvidersMessage = { url: string } | { stats: Stats } | { push: PhonePush };

export interface DemoProviders {
  url: string;
  stats(): Promise<Stats>;
  /** What the reader's phone got, newest first. As in a tray, a push replaces one with the same collapse id. */
  phone(): PhonePush[];
}

/** Runs the simulator in a process of its own, so that answering costs the API nothing. */
export async function startProviders(credentialsDir: string, lifetime: Lifetime): Promise<DemoProviders> {
  // Its own process group keeps Ctrl-C from ending it under the workers.
  const child = fork(new URL('./providers-process.js', import.meta.url), [credentialsDir], { detached: true });
  lifetime.addResource(() => terminate(child));
  child.once('exit', () => lifetime.end(new Error('The simulator has ended.')));
  const news = new EventEmitter();
  child.on('message', (message: ProvidersMessage) => {
    for (const [name, value] of Object.entries(message)) news.emit(name, value);
  });
  let tray: PhonePush[] = [];
  news.on('push', (push: PhonePush) => {
    tray = [push, ...tray.filter(({ collapseId }) => collapseId !== push.collapseId)].slice(0, MAX_PHONE_PUSHES);
  });
  const [url] = await once(news, 'url');
  return {
    url,
    phone: () => tray,
    async stats() {
      // A send fails only once the simulator is gone, which ends the demo.
      child.send('stats', () => {});
      return (await once(news, 'stats'))[0];
    },
  };
}
