import { expect, onTestFinished, test } from 'vitest';
import { startWorker } from '../../services/worker/worker.ts';
import { keys } from '../../shared/store/keys.ts';
import { countCommands } from '../api/support.ts';
import { useStack } from '../support/stack.ts';
import { devices, proveScope } from './support.ts';

/** A worker that loses every message of the doorbell. */
async function addDeafWorker({ store, config, log }) {
  const connectAgain = async () => ({ on() {}, async subscribe() {}, disconnect() {} });
  const worker = await startWorker({ store: { ...store, connectAgain }, config, log, group: 'test' });
  onTestFinished(() => worker.stop());
}

/** Counts how often the broadcasts are named in what the stack asks Redis, and in what Redis answers. */
function countMentions({ store: { redis } }, ids) {
  const send = redis.sendCommand.bind(redis);
  const seen = { count: 0 };
  const count = (value) => (seen.count += String(value).match(new RegExp(ids.join('|'), 'g'))?.length ?? 0);
  redis.sendCommand = (command, ...rest) => {
    count(command.args);
    command.promise.then(count, () => {});
    return send(command, ...rest);
  };
  return seen;
}

test('paused and waiting broadcasts have no part in a poll, and a resume or cancel needs no doorbell', async () => {
  const stack = await useStack({ shards: 1, at: '2027-01-10T23:00Z', workers: 0 });
  const [awake, asleep] = devices('ios', 2);
  await stack.register([
    { ...awake, topics: ['day'] },
    { ...asleep, topics: ['night'], quietHours: { from: '22:00', to: '07:00' } },
  ]);
  const [paused, waiting] = [[], []];
  for (let count = 0; count < 20; count++) {
    paused.push(await stack.fire({ audience: { topics: ['day'] } }));
    await stack.call('POST', `broadcasts/${paused.at(-1)}/pause`);
    waiting.push(await stack.fire({ audience: { topics: ['night'] } }));
  }
  await addDeafWorker(stack);
  for (const id of waiting) await stack.until(id, ({ state }) => state === 'waiting');
  const polls = countCommands(stack, keys.broadcastChanges);
  const untilPolls = (count) => expect.poll(() => polls.count).toBeGreaterThanOrEqual(count);
  await untilPolls(6);

  // Some polls share their quarter of a second with a recheck or a sweep, which name every broadcast. The others
  // name only the last that changed.
  const mentions = countMentions(stack, [...paused, ...waiting]);
  const costs = [];
  for (let round = 0; round < 12; round++) {
    mentions.count = 0;
    await untilPolls(polls.count + 1);
    costs.push(mentions.count);
  }
  expect(costs.sort((one, other) => one - other)[6]).toBeLessThanOrEqual(1);
  expect(costs.at(-1)).toBeLessThan(20 * 40);

  // A recheck would find these too, but comes only at every twentieth poll.
  for (const [verb, id, counts] of [
    ['resume', paused[0], { sent: 1 }],
    ['cancel', paused[1], { cancelled: 1 }],
    ['cancel', waiting[0], { cancelled: 1 }],
  ]) {
    await stack.call('POST', `broadcasts/${id}/${verb}`);
    const before = polls.count;
    await expect.poll(async () => (await stack.status(id)).counts).toMatchObject(counts);
    expect(polls.count - before).toBeLessThan(10);
  }
});

test('a broadcast ends although nobody called its coordinator after the last ack', async () => {
  const stack = await useStack({ shards: 1 });
  await proveScope(stack, 'ios');
  await stack.register(devices('ios', 3));
  const { redis } = stack.store;
  await stack.call('POST', 'pause');
  const id = await stack.fire();
  await expect.poll(() => redis.scard(keys.lanes(0))).toBeGreaterThan(0);

  const send = redis.sendCommand.bind(redis);
  const isCall = ({ args }) => args.includes(keys.timers('broadcast')) && /"PUBLISH"/.test(String(args));
  const wasLost = new Promise((resolve) => {
    redis.sendCommand = (command, ...rest) => {
      if (!isCall(command)) return send(command, ...rest);
      redis.sendCommand = send;
      resolve(command.resolve(1));
      return command.promise;
    };
  });
  await stack.call('POST', 'resume');
  await wasLost;
  expect((await stack.finished(id)).counts.sent).toBe(3);
});
