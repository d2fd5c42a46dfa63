import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

/** The sign of a file that changes its whole process: by a spy, fake timers, a variable or a patch of Node. */
const CHANGES_PROCESS = /\bvi\.|\buseProxy\b|\/(lean-bind|young-tables)\.ts/;

const ALL = 'test/**/*.test.ts';

/** Left to `npm run test:long`: they run several servers, go through many faults, upgrades or days, or install the package. */
const LONG = [
  'test/chaos/**/*.test.ts',
  'test/deploy/backup.test.ts',
  'test/docs/recipes.test.ts',
  'test/store/{backup,cut-upgrades}.test.ts',
  'test/live/model.test.ts',
  'test/package/tarball.test.ts',
  'test/panel/single-sign-on.test.ts',
  'test/redis/{dropped-connections,faults,topologies,upgrade}.test.ts',
  'test/schedules/model.test.ts',
  'test/stories/model-faults.test.ts',
];

/** Left to `npm run test:expo`: it installs Expo, which Salvo does not depend on. */
const EXPO = 'test/expo/*.test.ts';

/** Left to `npm run test:native`: they need the compilers of Swift and Kotlin. */
const NATIVE = 'test/native/*.test.ts';

const isolated = readdirSync('test', { recursive: true, encoding: 'utf8' })
  .map((name) => join('test', name))
  .filter((file) => file.endsWith('.test.ts') && CHANGES_PROCESS.test(readFileSync(file, 'utf8')));

const common = {
  // Loading undici changes how `fetch` connects, which must not depend on the files that ran before.
  setupFiles: ['undici'],
  // This is for a test that hangs. A busy machine makes the longest take five times as long.
  testTimeout: 120_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 30_000, interval: 50 } },
};

export default defineConfig({
  test: {
    globalSetup: ['test/support/global-setup.ts'],
    // Twice CI's cores, since tests spend half their time waiting for a timer or a provider.
    maxWorkers: 4,
    projects: [
      { test: { ...common, name: 'isolated', include: isolated, exclude: LONG } },
      // Loading Salvo costs more than most files' tests do, so each worker does it once.
      {
        test: {
          ...common,
          name: 'shared',
          include: [ALL],
          exclude: [...isolated, ...LONG, EXPO, NATIVE],
          isolate: false,
        },
      },
      { test: { ...common, name: 'long', include: LONG } },
      { test: { ...common, name: 'expo', include: [EXPO] } },
      { test: { ...common, name: 'native', include: [NATIVE] } },
    ],
  },
});
