// Backups and exports are written by the same function.
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runSalvo, useFolder, useSalvo } from '../support/process.ts';

const ROWS = '{"token":"secret"}\n'.repeat(1_000_000);
const EXPORT = ['export', 'all.ndjson', '--app', 'news', '--force'];

/** An API whose export is far more than a socket holds, so `afterRows` runs only once the command is writing. */
async function useExport(afterRows, env = {}) {
  const server = createServer((_request, reply) => reply.write(ROWS, () => afterRows(reply)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const cwd = useFolder();
  writeFileSync(join(cwd, 'all.ndjson'), 'earlier');
  return { cwd, env: { SALVO_URL: `http://127.0.0.1:${server.address().port}`, SALVO_KEY: 'key', ...env } };
}

const contentsOf = (cwd) => readdirSync(cwd).map((name) => [name, readFileSync(join(cwd, name)).length]);

test('a command that is killed while it writes leaves no file, and the earlier one as it was', async () => {
  const options = await useExport(() => salvo.child.kill('SIGKILL'));
  const salvo = useSalvo(EXPORT, options);
  expect(await salvo.exited).toEqual([null, 'SIGKILL']);
  expect(contentsOf(options.cwd)).toEqual([['all.ndjson', 'earlier'.length]]);
});

test.each([
  ['a link', {}],
  ['a copy, where it cannot be linked', { PATH: '' }],
])('a whole file takes its name by %s', async (_how, env) => {
  const options = await useExport((reply) => reply.end(), env);
  expect(await runSalvo(EXPORT, options)).toMatchObject({ code: 0, stderr: '' });
  expect(contentsOf(options.cwd)).toEqual([['all.ndjson', ROWS.length]]);
  expect(statSync(join(options.cwd, 'all.ndjson')).mode & 0o777).toBe(0o600);
});
