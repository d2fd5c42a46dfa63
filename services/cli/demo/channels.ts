import { createSecureContext } from 'node:tls';
import type { LiveConfig } from '../../../shared/config/config.ts';
import { channelManager } from '../../../shared/providers/apns/channels.ts';
import { readText, type SimulatorCredentials } from '../../simulator/credentials.ts';
import { SIMULATED_APP } from './simulated-config.ts';

/** The demo's API makes channels, but its process began before the simulator's authority existed, and does not trust it. */
export function trustingSimulator(config: LiveConfig, { caFile, apns }: SimulatorCredentials, url: string): LiveConfig {
  const manager = channelManager(url, apns.topic, { secureContext: createSecureContext({ ca: readText(caFile) }) });
  return () => {
    const current = config();
    Object.assign(current.apps.get(SIMULATED_APP)?.accounts.ios?.service('')?.channels ?? {}, manager);
    return current;
  };
}
