// Server-sent statuses.
import { PassThrough } from 'node:stream';
import { z } from 'zod';
import { covers } from '../../../shared/domain/access/access.ts';
import { READERS } from '../../../shared/domain/access/roles.ts';
import { callerOf } from '../access/credentials.ts';
import type { Keyring } from '../access/keyring.ts';
import type { Context } from '../context.ts';
import type { Api } from '../http/api.ts';
import { whileConnected } from '../http/server.ts';
import { BROADCAST, idParams } from '../http/shapes.ts';
import { type StatusEvent, StatusFeed } from './status-feed.ts';

const EVENT_STREAM = 'text/event-stream';

export function eventRoutes(api: Api, context: Context, keyring: Keyring): void {
  const feed = new StatusFeed(context);
  const open = new Set<PassThrough>();
  api.addHook('preClose', async () => {
    for (const events of open) events.end();
  });

  api.get(`${BROADCAST}/events`, {
    config: { roles: READERS },
    exposeHeadRoute: false,
    schema: {
      tags: ['Reports'],
      operationId: 'follow',
      summary: "Follow a broadcast's status",
      description: 'The data of each event is a status. The stream ends after the one that has `finishedAt`.',
      params: idParams,
      response: { 200: { description: 'Server-sent events.', content: { [EVENT_STREAM]: { schema: z.unknown() } } } },
    },
    async handler(request, reply) {
      const first = await feed.read(request.app.name, request.params.id);
      const events = new PassThrough();
      const connected = whileConnected(reply);

      function send({ status, json }: StatusEvent): void {
        if (!events.writable) return;
        // Each status is whole, so a slow reader can skip any but the last.
        if (status.finishedAt) events.end(`data: ${json}\n\n`);
        else if (!events.writableNeedDrain) events.write(`data: ${json}\n\n`);
      }

      // A stream that ends early makes the client reconnect, and that request is told what is wrong.
      async function sendIfAllowed(event?: StatusEvent): Promise<void> {
        const caller = await callerOf(keyring, request).catch(() => undefined);
        if (event && caller && covers(caller.apps, [request.app.name])) send(event);
        else events.end();
      }

      send(first);
      if (!connected.aborted) {
        open.add(events);
        connected.addEventListener('abort', () => open.delete(events));
        feed.watch(request.app.name, first.status, sendIfAllowed, connected);
      }
      // The header keeps nginx from holding events back.
      return reply.type(EVENT_STREAM).header('x-accel-buffering', 'no').send(events);
    },
  });
}
