import { expect, test } from 'vitest';
import { phones } from '../support/stack.ts';
import { arrivalsOf, button, countTitles, field, letItGo, shows, usePanel } from './panel.ts';

const openPanel = usePanel();

test("a correction of version A goes to its readers, and its report has the test's rates", async () => {
  const readers = phones(60);
  const { stack, page, visit } = await openPanel({ readers });
  const message = { title: 'Clam', variants: [{ share: 50 }, { share: 50, title: 'Bold' }] };
  const id = await stack.fire({ testPercent: 50, message });
  await stack.finished(id);
  const { Clam, Bold } = countTitles(stack);
  for (const title of ['Clam', 'Bold']) {
    const { token } = arrivalsOf(stack).find((arrival) => arrival.title === title);
    const { platform } = readers.find((reader) => reader.token === token);
    await stack.call('POST', `broadcasts/${id}/opens`, { platform, token });
  }

  await visit(`history/${id}`);
  await button(page, 'Correct the text').click();
  const dialog = page.getByRole('dialog');
  await field(dialog, 'Title').fill('Calm');
  await shows(dialog, `to ${Clam} devices`);
  await button(dialog, 'Fire the correction').click();
  await letItGo(stack, page, id);
  expect(countTitles(stack)).toEqual({ Clam, Bold, Calm: Clam });
  await shows(field(page, 'Version A'), `(1 of ${Clam})`);
  await shows(field(page, 'Version B'), `(1 of ${Bold})`);

  const raw = await stack.fire({
    message: { title: 'Typo', apns: { payload: { aps: { alert: { title: 'Typo' } } } } },
  });
  await stack.finished(raw);
  await visit(`history/${raw}`);
  await shows(page.getByRole('heading', { level: 1 }), 'Typo');
  await button(page, 'Correct the text').click();
  await field(dialog, 'Title').fill('Fix');
  await shows(dialog, 'message.apns.payload.aps.alert.title');
  expect(await button(dialog, 'Fire the correction').isDisabled()).toBe(true);
  await button(dialog, 'Put the new text there').click();
  await field(dialog, 'Title').fill('Fixed');
  await button(dialog, 'Put the new text there').click();
  await button(dialog, 'Fire the correction').click();
  await letItGo(stack, page, raw);
  expect(countTitles(stack)).toMatchObject({ Typo: 60, Fixed: 60 });
});
