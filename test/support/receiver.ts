import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';

/** An HTTP server that hands each whole request to `answer`. One that its sender cuts off, by stopping, is dropped. */
export function createReceiver(answer: (body: string, response: ServerResponse, request: IncomingMessage) => unknown) {
  return createServer((request, response) => {
    text(request).then(
      (body) => answer(body, response, request),
      () => {},
    );
  });
}
