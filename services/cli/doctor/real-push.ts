// `salvo doctor --token`: one real push to the operator's own phone, which alone can show that the set-up fits it.
import type { Config } from '../../../shared/config/config.ts';
import { invalidField } from '../../../shared/domain/common/errors.ts';
import type { Platform } from '../../../shared/domain/common/fields.ts';
import { canonicalToken, isToken } from '../../../shared/domain/readers/subscriber.ts';
import type { Finding } from '../../../shared/providers/account.ts';
import { serviceFor } from '../../../shared/providers/accounts.ts';
import { pushFinding } from '../../../shared/providers/diagnosis.ts';

/** A browser is left out, since its endpoint is no use without its keys. */
export const PHONE_PLATFORMS = ['ios', 'android', 'huawei'] as const;

export interface Phone {
  token: string;
  app?: string;
  platform?: Platform;
}

export async function tryPhone({ apps }: Config, phone: Phone): Promise<Finding & { subject: string }> {
  const names = [...apps.keys()];
  const app = apps.get(phone.app ?? (names.length === 1 ? String(names[0]) : ''));
  if (!app) throw invalidField('--app', `name one of the config's apps: ${names.join(', ')}`);
  const { platform = 'ios' } = phone;
  const given = phone.token.trim();
  if (!isToken(platform, given)) throw invalidField('--token', `not a token for ${platform}; check it and --platform`);
  const token = canonicalToken(platform, given);
  const subject = `${app.name}/${platform}`;
  const service = serviceFor(app.accounts[platform], token);
  if (!service) return { subject, level: 'fault', text: 'The config has no credentials for this kind of token.' };
  return { subject, ...(await pushFinding(service, token)) };
}
