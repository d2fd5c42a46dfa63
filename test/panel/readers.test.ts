import { expect, test } from 'vitest';
import { makeKey } from '../api/support.ts';
import { phones } from '../support/stack.ts';
import { button, field, shows, usePanel } from './panel.ts';

const openPanel = usePanel();

test('unread values are shown, and a user is looked up, opted out and erased', async () => {
  const readers = phones(3, (index) => ({ userId: index < 2 ? 'ann' : 'bob' }));
  const { stack, page, visit } = await openPanel({ readers });
  const [{ platform, token }] = readers;
  const { headers } = await makeKey(stack, 'device');
  await stack.call('PUT', 'subscribers', { platform, token, timezone: 'Etc/Unknown', userId: null }, headers);
  await stack.call('PATCH', 'users/ann', { attributes: { plan: 'gold' } });
  await visit('subscribers');
  await shows(page.getByRole('table', { name: 'Values that could not be read' }), 'timezone"Etc/Unknown"1');

  await field(page, 'User id').fill('ann');
  await button(page, 'Look up').click();
  await shows(page.getByRole('main'), 'plan=gold');
  await shows(page.getByRole('main'), 'Devices that they have signed out of');
  await button(page, 'Opt out').first().click();
  await button(page, 'Opt the device out').click();
  await button(page, 'Opt in').waitFor();
  expect((await stack.call('GET', 'users/ann')).body.devices).toMatchObject([{ optedOut: true }]);

  await button(page, 'Erase user').click();
  await shows(page.getByRole('dialog'), 'Erase the user ann from news?This removes 2 devices and 1 attribute');
  await button(page, 'Erase the user').click();
  await shows(page.getByRole('main'), 'No such subscriber is stored.');
});
