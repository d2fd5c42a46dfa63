// The fixtures of released formats hold a whole Redis as commands.
import { once } from 'node:events';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { digest } from '../../shared/domain/common/digest.ts';
import { pipelined } from '../../shared/store/redis/pipelined.ts';
import { createReceiver } from './receiver.ts';
import { startRedis } from './redis.ts';

/** Waiting webhook calls name their receiver by a digest of its URL. */
export function readdresser({ webhook }, url: string) {
  const [stored, wanted] = [digest(webhook.url), digest(url)];
  return (text) => String(text).replaceAll(stored, wanted);
}

export async function loadDump(redis, dump, webhookUrl = dump.webhook.url) {
  const readdress = readdresser(dump, webhookUrl);
  const commands = dump.commands.map(([name, key, ...args]) =>
    name === 'SET' ? ['set', key, Buffer.from(args[0], 'latin1')] : [name.toLowerCase(), key, ...args.map(readdress)],
  );
  await pipelined(redis, commands);
}

export async function useRedisWith(dump, webhookUrl?: string) {
  const server = await startRedis(['--appendfsync', 'no']);
  onTestFinished(() => server.stop());
  const redis = new Redis(server.socket);
  await loadDump(redis, dump, webhookUrl);
  await redis.quit();
  return server;
}

/** Takes the place of the dump's webhook. `ofType` gives the data of the calls that it has had. */
export async function useWebhookOf(dump) {
  const calls = [];
  const receiver = createReceiver((body, response) => {
    calls.push(JSON.parse(body));
    response.end();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => receiver.close());
  await once(receiver, 'listening');
  return {
    webhook: { ...dump.webhook, url: `http://127.0.0.1:${receiver.address().port}/` },
    ofType: (wanted) => calls.filter(({ type }) => type === wanted).map(({ data }) => data),
  };
}
