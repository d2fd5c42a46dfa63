import { isSame } from '../common/values.ts';
import { contentOf, localesOf, type Message, type Variant } from './message.ts';

/** A test's winner is one variant that everyone gets. This gives the same texts as a message without variants. */
export function flattened(message: Message): Message {
  const [winner, ...others] = message.variants ?? [];
  if (winner?.share !== 100 || winner.when || others.length > 0) return message;
  const whole = contentOf(message, winner, undefined);
  const differs = ([field, value]: [string, unknown]): boolean => !isSame(value, whole[field as keyof typeof whole]);
  const locales = localesOf(message, winner).flatMap((locale) => {
    const changes = Object.entries(contentOf(message, winner, locale)).filter(differs);
    return changes.length > 0 ? [[locale, Object.fromEntries(changes)]] : [];
  });
  return locales.length > 0 ? { ...whole, locales: Object.fromEntries(locales) } : whole;
}

/**
 * The opposite, for a new text of a winner that is given without its variant. If B had a title of its own, the new title
 * is B's too, and the message keeps the one that A's readers have.
 */
export function unflattened(before: Message, text: Message): Message {
  const winner = before.variants?.find(({ share }) => share);
  if (!winner || text.variants?.some(({ share }) => share)) return text;
  const { name, share, when, locales: translations = {}, ...ownFields } = winner;
  const message = structuredClone(text);
  const variant: Variant = { name, share };

  function move(fields: string[], locale: string | undefined): void {
    const content = contentOf(text, undefined, locale);
    const layerOf = (layer: Message | Variant): object => {
      if (!locale) return layer;
      layer.locales = { ...layer.locales, [locale]: layer.locales?.[locale] ?? {} };
      return layer.locales[locale] as object;
    };
    for (const field of fields.filter((one) => one in content)) {
      Reflect.set(layerOf(variant), field, Reflect.get(content, field));
      const shared = Reflect.get((locale ? before.locales?.[locale] : before) ?? {}, field);
      if (shared === undefined) Reflect.deleteProperty(layerOf(message), field);
      else Reflect.set(layerOf(message), field, shared);
    }
  }
  move(Object.keys(ownFields), undefined);
  for (const locale of localesOf(text, winner)) {
    // A variant's link and image outrank translated ones, so those must be its own too.
    const links = (['url', 'image'] as const).filter((field) => winner[field] && text.locales?.[locale]?.[field]);
    move([...Object.keys(translations[locale] ?? {}), ...links], locale);
  }
  return { ...message, variants: [...(text.variants ?? []), variant] };
}
