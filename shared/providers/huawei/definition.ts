import { type Account, type Finding, soleService } from '../account.ts';
import type { Definition } from '../definition.ts';
import { clockFindings, faultFindings, probeFinding, probeNotification } from '../diagnosis.ts';
import type { Section } from '../settings.ts';
import { HuaweiApi, sendUrl } from './api.ts';
import { HUAWEI_RULES, huaweiBody, huaweiMessage, lacksCategory } from './payload.ts';
import { HUAWEI_ADVICE, huaweiMeanings } from './replies.ts';
import { openHuaweiSender } from './sender.ts';
import { type HuaweiSettings, huaweiSchema } from './settings.ts';

const MADE_UP_TOKEN = '0'.repeat(130);
const NO_CATEGORY: Finding = {
  level: 'warning',
  text: 'Without huawei.category, Huawei may treat each push as marketing, and silently drop all but a few a day.',
};

async function validateOnly(api: HuaweiApi, clientId: string): Promise<Finding[]> {
  try {
    const { headers } = await api.grant();
    const reply = await api.send(
      headers,
      huaweiBody(huaweiMessage(probeNotification(), api.settings), [MADE_UP_TOKEN], true),
    );
    const passed = `Huawei accepts the credentials for the app ${clientId}.`;
    return [
      probeFinding('Huawei', huaweiMeanings(reply)(MADE_UP_TOKEN), passed),
      ...clockFindings('Huawei', reply),
      ...(api.settings.category ? [] : [NO_CATEGORY]),
    ];
  } finally {
    await api.close();
  }
}

function loadHuawei(settings: HuaweiSettings, section: Section): Account {
  const secret = section.read('clientSecretFile', settings.clientSecretFile).toString().trim();
  if (!/^[!-~]+$/.test(secret)) throw section.fault('clientSecretFile', "it must hold only the app's client secret");
  return soleService(
    {
      name: 'Huawei',
      scope: sendUrl(settings).href,
      revision: section.revision(),
      quota: section.ownQuota(settings.ratePerSecond),
      open: (events) => openHuaweiSender(new HuaweiApi(settings, secret), events),
    },
    () => validateOnly(new HuaweiApi(settings, secret), settings.clientId).catch(faultFindings),
  );
}

export const huawei: Definition<HuaweiSettings> = {
  schema: huaweiSchema,
  platforms: { huawei: { payload: HUAWEI_RULES } },
  advice: HUAWEI_ADVICE,
  warning: (settings, message) => (lacksCategory(settings, message) ? NO_CATEGORY.text : undefined),
  load: (settings, section) => ({ huawei: loadHuawei(settings, section) }),
};
