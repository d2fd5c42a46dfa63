import { expect, test } from 'vitest';
import { overrideName, staleOverrides, withOverridesUpdated } from '../../shared/domain/messages/overrides.ts';

const alert = (value: unknown) => ({ apns: { payload: { aps: { alert: value } } } });
const data = (values: object) => ({ fcm: { data: values } });

test.each([
  ['the old text', 'Old', 'New', alert({ body: 'Old' }), alert({ body: 'New' })],
  ['it within other words', 'Old', 'New', data({ line: 'Live: Old!' }), data({ line: 'Live: New!' })],
  ['a text of its own in the same place', 'Old', 'New', alert('Short'), alert('New')],
  ['the only text', undefined, 'New', alert({ body: 'Old' }), alert({ body: 'New' })],
  [
    'an old text that the new one shortens',
    'He is not out',
    'He is',
    data({ a: 'He is not out' }),
    data({ a: 'He is' }),
  ],
  ['a text that is removed', 'Old', undefined, alert({ body: 'Old' }), alert({})],
])('an override that holds %s is stale, and can be updated', (_name, old, body, override, updated) => {
  const [before, after] = [old, body].map((text) => ({ title: 'Title', body: text, ...override }));
  const stale = staleOverrides(before, after);
  expect(stale.map(overrideName)).toEqual([expect.stringMatching(/^message\.(apns|fcm)\./)]);
  const mended = withOverridesUpdated(after, stale);
  expect([mended, staleOverrides(before, mended)]).toEqual([{ ...after, ...updated }, []]);
});

test.each([
  ['was changed too', 'Ends 2', 'Ends 2-2', alert({ body: 'Ends 2' }), alert({ body: 'Ends 2-2' })],
  ['has new words of its own', 'Old', 'New', alert({ body: 'Short' }), alert({ body: 'Shorter' })],
  ['is for another field', 'Old', 'New', alert({ title: 'Own' })],
  ['has the old text within a word', '1', '2', { apns: { headers: { 'apns-priority': '10' } } }],
  ['names a channel', 'News', 'Sport', { fcm: { android: { notification: { channel_id: 'News' } } } }],
])('one that %s is not', (_name, old, body, override, changed = override) => {
  expect(staleOverrides({ body: old, ...override }, { body, ...changed })).toEqual([]);
});
