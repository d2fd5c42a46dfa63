import { isSame } from '../common/values.ts';
import { contentOf, localesOf, type Message } from './message.ts';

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
