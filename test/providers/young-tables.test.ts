import { once } from 'node:events';
import { connect, createServer } from 'node:http2';
import { expect, onTestFinished, test } from 'vitest';
import { keepStreamTablesYoung, renewStreamTables } from '../../shared/providers/http2/young-tables.ts';

test('open streams are answered after their table has been renewed, which happens only once that is turned on', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const session = connect(`http://127.0.0.1:${server.address().port}`).on('error', () => {});
  onTestFinished(() => {
    session.destroy();
    server.close();
  });
  const request = session.request();
  const [stream] = await once(server, 'stream');
  const state = Object.getOwnPropertySymbols(session)
    .map((symbol) => session[symbol])
    .find((value) => value?.streams);
  const before = state.streams;

  renewStreamTables(session);
  expect(state.streams).toBe(before);

  keepStreamTablesYoung();
  renewStreamTables(session);
  expect(state.streams).not.toBe(before);
  stream.respond({ ':status': 204 });
  expect((await once(request, 'response'))[0][':status']).toBe(204);
  await once(request.resume(), 'close');
  expect(state.streams.size).toBe(0);
});
