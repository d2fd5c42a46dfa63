// The `signIn` section of the apps file.
import { resolve } from 'node:path';
import { z } from 'zod';
import { OIDC_CALLBACK_PATH } from '../domain/access/access.ts';
import { grantSchema } from '../domain/access/groups.ts';
import { invalidField } from '../domain/common/errors.ts';
import { label } from '../domain/common/fields.ts';
import { Section } from '../providers/settings.ts';

const SECTION = 'signIn.oidc';
const SAFE_URL = /^(https:\/\/|http:\/\/(localhost|127\.0\.0\.1|\[::1\])([:/]|$))/;
const safeUrl = z.url({ error: 'write an https URL', abort: true }).regex(SAFE_URL, 'write an https URL');

const oidcSchema = z.strictObject({
  issuer: safeUrl,
  clientId: label(1024),
  clientSecretFile: label(4096).optional(),
  redirectUri: safeUrl.refine(
    (uri) => uri === URL.parse(OIDC_CALLBACK_PATH, uri)?.href,
    `write the panel's address and then ${OIDC_CALLBACK_PATH}`,
  ),
  scopes: z.array(label(256)).default(['profile', 'email']),
  groupsClaim: label(256).default('groups'),
  groups: z
    .record(label(1024), grantSchema)
    .refine((groups) => Object.keys(groups).length > 0, 'map at least one group, as in newsroom: { role: editor }'),
});

export const signInSchema = z.strictObject({ oidc: oidcSchema });

export interface OidcSettings extends z.output<typeof oidcSchema> {
  clientSecret?: string;
}

/** Checks the apps that the groups name, and reads the secret, whose path it adds to `files`. */
export function loadOidc(
  oidc: z.output<typeof oidcSchema>,
  apps: string[],
  folder: string,
  files: string[],
): OidcSettings {
  for (const [group, grant] of Object.entries(oidc.groups)) {
    const unknown = grant.apps?.find((app) => !apps.includes(app));
    if (unknown !== undefined) throw invalidField(`${SECTION}.groups.${group}.apps`, `there is no app "${unknown}"`);
  }
  if (!oidc.clientSecretFile) return oidc;
  const file = resolve(folder, oidc.clientSecretFile);
  files.push(file);
  const section = new Section(SECTION, oidc);
  const clientSecret = section.read('clientSecretFile', file).toString().trim();
  if (!clientSecret) throw section.fault('clientSecretFile', "the file is empty; save the client's secret in it");
  return { ...oidc, clientSecret };
}
