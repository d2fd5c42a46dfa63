import { type Account, soleService } from '../account.ts';
import type { Definition } from '../definition.ts';
import { openSender, type Protocol } from '../http2/sender.ts';
import { templateOf } from '../payloads/template.ts';
import { type Section, splitEndpoint } from '../settings.ts';
import { apnsChannels } from './channels.ts';
import { certificateOf, loadCertificate, loadSigningKey } from './credentials.ts';
import { diagnoseApns } from './diagnose.ts';
import { startMeaning } from './live.ts';
import { APNS_RULES, apnsHeaders, apnsPayload } from './payload.ts';
import { APNS_ADVICE, apnsMeaning, spoilsConnection } from './replies.ts';
import { type ApnsSettings, apnsSchema } from './settings.ts';

const HOSTS = { production: 'https://api.push.apple.com', sandbox: 'https://api.sandbox.push.apple.com' };

function loadApns(settings: ApnsSettings, section: Section): Account {
  const { origin, prefix } = splitEndpoint(settings.endpoint ?? HOSTS[settings.environment]);
  const devicePath = `${prefix}/3/device/`;
  const secureContext = loadCertificate(settings, section);
  const protocol: Protocol = {
    name: 'APNs',
    origin,
    secureContext,
    grant: secureContext ? undefined : loadSigningKey(settings, section),
    // Apple asks for this: tokens would push all else out of the table.
    unindexed: [':path', 'authorization'],
    spoilsConnection,
    plan(notification) {
      const headers = apnsHeaders(notification, settings.topic);
      const body = Buffer.from(apnsPayload(notification));
      const template = templateOf(notification, APNS_RULES, apnsPayload);
      return {
        headers,
        path: (token) => devicePath + token,
        body: template ? (_token, reader) => Buffer.from(template(reader)) : () => body,
        accepted: `${headers['apns-topic']}.`.startsWith(`${settings.topic}.`)
          ? undefined
          : { kind: 'sent', outOfScope: true },
        meaning: notification.live
          ? startMeaning
          : (reply) => apnsMeaning(reply, headers['apns-topic'] === settings.topic),
      };
    },
  };
  return soleService(
    {
      name: 'APNs',
      scope: `${settings.environment} ${origin}${prefix} ${settings.topic}`,
      revision: section.revision(),
      quota: section.ownQuota(settings.ratePerSecond),
      channels: apnsChannels(settings, protocol, prefix),
      open: (events) => openSender(protocol, events),
    },
    () => diagnoseApns(protocol, settings, secureContext && certificateOf(secureContext)),
  );
}

export const apns: Definition<ApnsSettings> = {
  schema: apnsSchema,
  platforms: { ios: { payload: APNS_RULES } },
  advice: APNS_ADVICE,
  load: (settings, section) => ({ ios: loadApns(settings, section) }),
};
