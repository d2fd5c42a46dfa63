// What the API answers while Redis's replica confirms nothing.
import { expect, test } from 'vitest';
import { checkUp } from '../../services/cli/doctor/checkup.ts';
import { makeKey, signIn } from '../api/support.ts';
import { phones, useStack } from '../support/stack.ts';
import { until, useReplica, useServer } from './replicas.ts';

const message = { title: 'Hello' };

test('each kind of change gets its answer, and a repeat succeeds and is audited once', async () => {
  const master = await useServer();
  const replica = await useReplica(master);
  const stack = await useStack({ redisUrl: master.url, workers: 0 });
  const [phone, leaver, owned] = phones(3);
  await stack.register([phone, leaver, { ...owned, userId: 'ann' }]);
  const [viewer, admin, doomed] = await Promise.all(['viewer', 'admin', 'editor'].map((role) => makeKey(stack, role)));
  const [session, paused, cancelled] = [await signIn(stack, viewer.key), await stack.fire(), await stack.fire()];
  const asAdmin = { authorization: `Bearer ${admin.key}` };

  const repeatable = [
    ['PUT', 'subscribers', { ...phone, optedOut: true }],
    ['DELETE', `subscribers?token=${leaver.token}`],
    ['PATCH', 'users/bob', { attributes: { plan: 'gold' } }],
    ['DELETE', 'users/ann'],
    ['DELETE', `/v1/keys/${doomed.id}`],
    ['DELETE', '/v1/session', undefined, session.withCsrf],
    ['POST', `broadcasts/${paused}/pause`],
    ['POST', `broadcasts/${cancelled}/cancel`],
    ['POST', 'pause'],
  ];
  const once = [
    ['POST', 'broadcasts', { audience: 'all', message }],
    ['POST', 'pushes', { pushes: [{ token: phone.token, message }] }],
    ['PUT', 'segments/sport', { filter: { topics: ['sport'] }, revision: 0 }],
    ['POST', '/v1/keys', { name: 'new', role: 'viewer' }],
    ['DELETE', `/v1/keys/${admin.id}`, undefined, asAdmin],
  ];
  const neverWaiting = [
    ['POST', '/v1/session', { key: viewer.key }],
    ['POST', `broadcasts/${paused}/opens`, phone],
    ['POST', 'audience', { audience: 'all' }],
  ];
  const answers = (calls) =>
    Promise.all(
      calls.map(async (call) => {
        const { status, headers, body } = await stack.call(...call);
        if (status === 503) return `${body.code} ${headers.get('retry-after')} ${headers.get('set-cookie')}`;
        return status < 300 ? `ok ${headers.get('salvo-confirmed')}` : body.detail;
      }),
    );
  const runAgain = async () =>
    (await stack.call('POST', 'subscribers/import', JSON.stringify(phones(4)[3]))).body.runAgain;

  process.kill(replica.pid(), 'SIGSTOP');
  expect(await Promise.all([...[repeatable, once, neverWaiting].map(answers), runAgain()])).toEqual([
    repeatable.map(() => 'unconfirmed 1 null'),
    once.map(() => 'ok false'),
    neverWaiting.map(() => 'ok null'),
    true,
  ]);
  expect(new Set(await answers(repeatable))).toEqual(new Set(['unconfirmed 1 null']));

  process.kill(replica.pid(), 'SIGCONT');
  await until(async () => {
    expect([await answers(repeatable), await runAgain()]).toEqual([repeatable.map(() => 'ok null'), false]);
  });
  const { entries } = (await stack.call('GET', '/v1/audit')).body;
  const stopsOf = (actions) => actions.filter((action) => /^\w+\.(erase|revoke|pause|cancel)$/.test(action)).sort();
  const stops = stopsOf(entries.map(({ action }) => action));
  expect(stopsOf(stack.logLines.map((line) => JSON.parse(line).msg))).toEqual(stops);
  expect(stops).toEqual(['app.pause', 'broadcast.cancel', 'broadcast.pause', 'key.revoke', 'key.revoke', 'user.erase']);

  await replica.kill();
  await until(async () =>
    expect((await stack.call('GET', '/metrics')).body).toContain('salvo_redis_replicas_missing 1'),
  );
  expect(await checkUp({ configFile: 'none.yaml', redisUrl: master.url })).toContainEqual({
    subject: 'redis',
    level: 'warning',
    text: expect.stringContaining('is without a replica that it had'),
  });
});
