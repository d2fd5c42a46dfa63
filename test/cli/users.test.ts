import { expect, test } from 'vitest';
import { runSalvo } from '../support/process.ts';
import { ADMIN_KEY, phones, useStack } from '../support/stack.ts';

test('a user is changed, shown, fired to by an attribute, and erased', async () => {
  const stack = await useStack();
  await stack.register(phones(3, (index) => ({ userId: index < 2 ? '..' : 'bob' })));
  const salvo = (...args: string[]) => runSalvo(args, { env: { SALVO_URL: stack.url, SALVO_KEY: ADMIN_KEY } });

  const set = await salvo('users', 'set', '..', 'plan=gold', 'seats=3', 'agent=007', '--add-topic', 'sport', '--json');
  expect(JSON.parse(set.stdout).attributes).toEqual({ plan: 'gold', seats: 3, agent: '007' });
  expect((await salvo('users', 'show', '..')).stdout).toMatch(/plan +"gold".*ios-\d-1 +active .* sport/s);
  const fired = await salvo('fire', '--yes', '--attribute', 'plan=gold', '--title', 'Gold', '--json');
  expect(JSON.parse(fired.stdout).counts.sent).toBe(2);
  expect(await salvo('users', 'erase', '..')).toMatchObject({
    code: 0,
    stdout: 'Erased from news. Devices: 2. Attributes: 3.\n',
  });
  expect(await salvo('users', 'erase', 'typo')).toEqual({
    code: 4,
    stdout: '',
    stderr: expect.stringMatching(/"typo", but imports will now skip that id.* salvo users set ID KEY=VALUE\n$/),
  });
  const nightly = async () => (await stack.call('POST', 'users/import', { userId: 'typo', attributes: { a: 1 } })).body;
  expect(await nightly()).toMatchObject({ skippedByReason: { erased: 1 } });
  await salvo('users', 'set', 'typo', 'plan=free');
  expect(await nightly()).toMatchObject({ updated: 1 });

  await stack.register(phones(3, () => ({ userId: null })).slice(2));
  expect((await salvo('users', 'show', 'bob')).stdout).toMatch(/Signed in on no device.*signed out of .* active/s);
});
