import type { X509Certificate } from 'node:crypto';
import { DAY_MS } from '../../domain/common/clock.ts';
import type { Finding } from '../account.ts';
import { clockFindings, faultFindings, probeFinding, probeNotification } from '../diagnosis.ts';
import { probe } from '../http2/probe.ts';
import type { Protocol } from '../http2/sender.ts';
import { SENT } from '../provider.ts';
import type { ApnsSettings } from './settings.ts';

const MADE_UP_TOKEN = 'bad'.padEnd(64, '0');
const WARN_DAYS_AHEAD = 30;

function certificateFinding({ validTo }: X509Certificate): Finding {
  const days = Math.floor((Date.parse(validTo) - Date.now()) / DAY_MS);
  const date = new Date(validTo).toISOString().slice(0, 10);
  const fix = 'Make a new one, or switch to a signing key, which never expires.';
  if (days < 0) return { level: 'fault', text: `The APNs certificate expired on ${date}. ${fix}` };
  if (days >= WARN_DAYS_AHEAD) return { level: 'ok', text: `The APNs certificate is valid until ${date}.` };
  return { level: 'warning', text: `The APNs certificate expires in ${days} days, on ${date}. ${fix}` };
}

async function tryMadeUpToken(protocol: Protocol, { topic, environment }: ApnsSettings): Promise<Finding[]> {
  const plan = protocol.plan(probeNotification());
  const reply = await probe(protocol, plan, MADE_UP_TOKEN);
  const passed = `APNs accepts the credentials in ${environment}. Only a real token can show that ${topic} is the right topic: run \`salvo doctor --token TOKEN\`.`;
  const finding = probeFinding('APNs', reply.status === 200 ? SENT : plan.meaning(reply), passed);
  return [finding, ...clockFindings('APNs', reply)];
}

export async function diagnoseApns(
  protocol: Protocol,
  settings: ApnsSettings,
  certificate: X509Certificate | undefined,
): Promise<Finding[]> {
  const findings = await tryMadeUpToken(protocol, settings).catch(faultFindings);
  return certificate ? [certificateFinding(certificate), ...findings] : findings;
}
