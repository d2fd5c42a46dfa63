import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { appSettings, type SimulatorCredentials } from '../../simulator/credentials.ts';

export const SIMULATED_APP = 'news';
const HEADER = '# Written by Salvo for its simulator, and replaced each time that it starts.\n';
/** The simulator has no quota, so FCM's is lifted. */
const FCM_RATE_PER_SECOND = 10_000_000;

/** Writes an apps file whose one app sends to the simulator at `url`. It replaces only a file of its own making. */
export function writeSimulatedConfig(file: string, credentials: SimulatorCredentials, url: string, more = {}): void {
  if (existsSync(file) && !readFileSync(file, 'utf8').startsWith(HEADER)) {
    throw new SalvoError('conflict', `${file} was not written by the simulator. Choose another --dir.`);
  }
  const providers = appSettings(credentials, url);
  const app = { ...more, ...providers, fcm: { ...providers.fcm, ratePerSecond: FCM_RATE_PER_SECOND } };
  writeFileSync(file, HEADER + stringify({ apps: { [SIMULATED_APP]: app } }));
}
