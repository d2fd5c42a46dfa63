// The last release, built from the history with its own packages.
import { exec } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';

/** 0.2.0 */
const COMMIT = 'e37bbbb47d742cea6a90e3d8c4826996bb2e031d';

async function build() {
  const dir = mkdtempSync(join(tmpdir(), 'salvo-released-'));
  process.once('exit', () => rmSync(dir, { recursive: true, force: true }));
  await promisify(exec)(`git archive -o "${dir}/source.tar" ${COMMIT}`).catch((cause) => {
    throw new Error(`This needs a clone that has the commit ${COMMIT}. Try: git fetch --unshallow`, { cause });
  });
  const install = 'npm ci --include=dev --ignore-scripts --no-audit --no-fund';
  await promisify(exec)(`tar -xf source.tar && ${install} && node scripts/build.js --server`, { cwd: dir });
  return dir;
}

let built: Promise<string> | undefined;

/** Its `main.js`. `RELEASED` may name a checkout that is built already. */
export async function releasedSalvo() {
  built ??= process.env.RELEASED ? Promise.resolve(process.env.RELEASED) : build();
  return resolve(await built, 'dist/services/cli/main.js');
}
