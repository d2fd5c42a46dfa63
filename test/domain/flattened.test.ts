import { expect, test } from 'vitest';
import { flattened, unflattened } from '../../shared/domain/messages/flattened.ts';
import { contentFor, messageSchema, narrowedTo } from '../../shared/domain/messages/message.ts';

test('a flattened winner gives every reader the text that the winner did', () => {
  const message = {
    title: 'Calm',
    url: 'https://example.com/a',
    actions: [{ id: 'save', title: 'Save' }],
    locales: { de: { title: 'Ruhig', url: 'https://example.com/de', actions: [{ id: 'save', title: 'Merken' }] } },
    variants: [
      { name: 'B', share: 50, title: 'Bold', url: 'https://example.com/b', locales: { fr: { title: 'Fort' } } },
    ],
  };
  const winner = narrowedTo(message, 'B');
  const plain = messageSchema.parse(flattened(winner));
  expect([plain.variants, flattened(message)]).toEqual([undefined, message]);
  for (const locale of ['en', 'de', 'fr']) {
    expect(contentFor(plain, undefined, locale)).toEqual(contentFor(winner, winner.variants[0], locale));
  }
});

test('a new text for a winner changes its own fields alone, and its readers get that text', () => {
  const base = { title: 'Calm', body: 'Text', locales: { de: { title: 'Ruhig', body: 'Wort' } } };
  const own = { title: 'Blod', url: 'https://example.com/b', locales: { de: { title: 'Kuhn' } } };
  const text = {
    ...{ title: 'Bold', body: 'Text', url: 'https://example.com/new' },
    locales: { de: { title: 'Kühn', body: 'Wort', url: 'https://example.com/neu' } },
  };
  const { variants, ...shared } = unflattened({ ...base, variants: [{ name: 'B', share: 100, ...own }] }, text);
  expect(shared).toEqual(base);
  for (const locale of ['en', 'de']) {
    expect(contentFor(shared, variants[0], locale)).toEqual(contentFor(text, undefined, locale));
  }
});
