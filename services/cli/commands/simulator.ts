import { randomBytes } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { ensureCredentials } from '../../simulator/credentials.ts';
import { type Faults, startSimulator } from '../../simulator/simulator.ts';
import { writeSimulatedConfig } from '../demo/simulated-config.ts';
import { jsonValue, wholeNumber } from '../options.ts';
import { runUntilStopped } from '../process/lifetime.ts';
import { print } from '../terminal/text.ts';

interface Options {
  port: number;
  dir: string;
  acceptAll?: boolean;
  latencyMs?: number;
  faults?: unknown;
  json?: boolean;
}

/** Kept between runs, so that the identities which it has signed stay good. */
function ensureIdentitySecret(dir: string): string {
  const file = join(dir, 'identity.secret');
  if (!existsSync(file)) writeFileSync(file, `${randomBytes(32).toString('hex')}\n`, { mode: 0o600 });
  return file;
}

function run(options: Options): Promise<void> {
  return runUntilStopped(async (lifetime) => {
    const faults = options.faults as Faults | undefined;
    const credentials = await ensureCredentials(options.dir);
    const { url, controlUrl, close } = await startSimulator({ ...options, credentials, faults });
    lifetime.addService(close);
    const configFile = join(credentials.dir, 'salvo.yaml');
    writeSimulatedConfig(configFile, credentials, url, { identitySecretFile: ensureIdentitySecret(credentials.dir) });
    const { caFile } = credentials;
    print(options, { url, controlUrl, caFile, configFile }, () =>
      [
        url,
        '',
        'Send to it:',
        `  NODE_EXTRA_CA_CERTS=${caFile} SALVO_CONFIG=${configFile} salvo serve`,
        'See what arrived:',
        `  curl --cacert ${caFile} ${url}/stats`,
      ].join('\n'),
    );
  });
}

export function define(command: Command): void {
  command
    .description('Run stand-ins for APNs, FCM, Web Push and Huawei on one loopback port, with real TLS and HTTP/2.')
    .option('--port <number>', 'the port to listen on; 0 takes a free one', wholeNumber(0, 65_535), 8443)
    .option('--dir <folder>', 'where to keep made-up credentials and a salvo.yaml that uses them', 'salvo-simulator')
    .option('--accept-all', 'check nothing and keep only totals, for benchmarks')
    .option('--latency-ms <number>', 'delay every reply', wholeNumber(0, 600_000))
    .option('--faults <json>', 'faults to start with, such as \'{"fcm":{"down":true}}\'', jsonValue)
    .option('--json', 'print the URL and the paths as JSON')
    .action(run);
}
