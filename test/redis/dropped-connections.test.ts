import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DOORBELL_CHANNEL, keys } from '../../shared/store/keys.ts';
import { FORMAT_VERSION } from '../../shared/store/migrations/format.ts';
import { takeLock } from '../../shared/store/migrations/lock.ts';
import { connect } from '../../shared/store/redis/connect.ts';
import { startRelay } from '../chaos/relay.ts';
import { useRedisWith } from '../support/dumps.ts';
import { FORMAT_2 } from '../support/format-2.ts';
import { runSalvo, useFolder, useSalvo, useServer } from '../support/process.ts';
import { phones, type Stack, useStack } from '../support/stack.ts';

/** The variables for a process whose connection ends, before the reply, after each command that `isCut` picks. */
async function useRelay(
  { redis, configFile }: Pick<Stack, 'redis' | 'configFile'>,
  isCut: (words: string[]) => boolean,
) {
  const relay = await startRelay({ path: redis.socket }, 0, (words, link) => {
    if (isCut(words)) link.loseReplies();
  });
  onTestFinished(relay.close);
  return {
    SALVO_REDIS_URL: `redis://127.0.0.1:${relay.port}`,
    SALVO_CONFIG: configFile,
    SALVO_DATA_DIR: useFolder(),
  };
}

/** Starts a process, and cuts each kind of call once on its way to being ready. */
async function useCutStart(stack: Stack, role: 'api' | 'worker') {
  const cut = new Set<string>();
  let isStarting = true;
  const env = await useRelay(stack, ([command, ...args]) => {
    const kind = String(command.startsWith('eval') ? args.slice(2, 2 + Number(args[1])) : [command, args[0]]);
    return isStarting && !cut.has(kind) && Boolean(cut.add(kind));
  });
  const server = await useServer(role, { env });
  isStarting = false;
  expect(cut.size).toBeGreaterThan(5);
  return { ...server, dataDir: env.SALVO_DATA_DIR };
}

function expectOneListener({ store }: Stack) {
  return expect.poll(() => store.redis.pubsub('NUMSUB', DOORBELL_CHANNEL)).toEqual([DOORBELL_CHANNEL, 1]);
}

test('a worker starts through a lost reply to each of its calls, and then listens and sends', async () => {
  const stack = await useStack({ workers: 0 });
  await stack.register(phones(20));
  await useCutStart(stack, 'worker');
  await expectOneListener(stack);
  expect((await stack.finished(await stack.fire())).counts).toMatchObject({ matched: 20, sent: 20 });
});

test('so does the API, and it still hands over the first key', async () => {
  const stack = await useStack({ workers: 0 });
  const { dataDir } = await useCutStart(stack, 'api');
  const key = readFileSync(join(dataDir, 'admin-key'), 'utf8').trim();
  const { body } = await stack.call('GET', '/v1/keys', undefined, { authorization: `Bearer ${key}` });
  expect(body.keys).toMatchObject([{ name: 'first admin', role: 'admin' }]);
});

test('a worker listens again when its connection drops a second time, while it subscribes', async () => {
  const stack = await useStack({ workers: 0 });
  let subscribes = 0;
  await useServer('worker', {
    env: await useRelay(stack, ([command]) => command === 'subscribe' && ++subscribes === 2),
  });
  await stack.store.redis.client('KILL', 'TYPE', 'pubsub');
  await expect.poll(() => subscribes).toBeGreaterThan(2);
  await expectOneListener(stack);
});

test('an upgrade that is cut off says so, and the next start ends it', async () => {
  const redis = await useRedisWith(FORMAT_2);
  const { configFile } = await useStack({ workers: 0 });
  let wasCut = false;
  const env = await useRelay({ redis, configFile }, ([command]) => {
    const isFirstWalk = command === 'scan' && !wasCut;
    wasCut ||= isFirstWalk;
    return isFirstWalk;
  });
  expect(await runSalvo(['api'], { env })).toMatchObject({
    code: 5,
    stderr: expect.stringMatching(/during the upgrade/),
  });
  const { output } = await useServer('api', { env });
  expect(output.stdout).toContain(`now in format ${FORMAT_VERSION}`);
});

test("a process that waits for another's upgrade waits on through lost replies", async () => {
  const redis = await useRedisWith(FORMAT_2);
  const { configFile } = await useStack({ workers: 0 });
  const other = await connect(redis.url, () => {});
  onTestFinished(() => other.disconnect());
  const lock = await takeLock(other);
  let calls = 0;
  let isWaiting = false;
  // It asks for the format and for the lock in turn, and the second call repeats the first.
  const env = await useRelay({ redis, configFile }, (words) => {
    const isPoll = words.includes(keys.migrationLock) || words.includes('migratingSince');
    return isWaiting && isPoll && [1, 3].includes(++calls);
  });
  const api = useSalvo(['api'], { env: { ...env, SALVO_PORT: '0' } });
  await api.printed(/(Another node is upgrading)/);
  isWaiting = true;
  await expect.poll(() => calls).toBeGreaterThan(4);
  await lock.release();
  await api.printed(/(ready at)/);
});

test('a start that Redis keeps cutting off ends with the cause, also where workers are forked', async () => {
  const env = await useRelay(await useStack({ workers: 0 }), ([command]) => command === 'subscribe');
  const [alone, forked] = await Promise.all(
    ['1', '2'].map((SALVO_PROCESSES) => runSalvo(['worker'], { env: { ...env, SALVO_PROCESSES } })),
  );
  const cause = 'salvo: Redis stopped answering while Salvo was starting. Start Salvo again.\n';
  expect(alone).toMatchObject({ code: 5, stderr: cause });
  expect(forked).toMatchObject({ code: 5, stderr: expect.stringContaining(cause) });
});
