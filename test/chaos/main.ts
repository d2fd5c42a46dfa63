// `npm run chaos`: plays every scenario against real processes, and reports what was measured.
import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { InvalidArgumentError, Option, program } from 'commander';
import { ensureCredentials } from '../../services/simulator/credentials.ts';
import { Drill, type FailoverScenario } from './failover/drill.ts';
import { releasedSalvo } from './released.ts';
import * as audience from './scenarios/audience.ts';
import * as caps from './scenarios/caps.ts';
import * as failoverCases from './scenarios/failover-cases.ts';
import * as failovers from './scenarios/failovers.ts';
import * as providers from './scenarios/providers.ts';
import * as redis from './scenarios/redis.ts';
import * as upgrade from './scenarios/upgrade.ts';
import * as workers from './scenarios/workers.ts';
import { type Scenario, Trial } from './trial.ts';

const SCENARIOS: Scenario[] = [workers, redis, providers, audience, caps, upgrade].flatMap(Object.values);
const FAILOVERS: FailoverScenario[] = [failovers, failoverCases].flatMap(Object.values);
const namesOf = (scenarios: { name: string }[]) => scenarios.map(({ name }) => name);

const wholeNumber = (least: number) => (text: string) => {
  if (!/^\d+$/.test(text) || Number(text) < least) throw new InvalidArgumentError(`Give a whole number from ${least}.`);
  return Number(text);
};

const { seed, size, jobs, only, salvo } = program
  .name('npm run chaos --')
  .option('--seed <number>', 'chooses when each fault lands, and on what', wholeNumber(0), randomInt(1e6))
  .option('--size <number>', 'subscribers in each scenario but the failovers', wholeNumber(4000), 6000)
  .option('--jobs <number>', 'scenarios to play at once; failovers always play alone', wholeNumber(1), 2)
  .option('--salvo <file>', "another build's dist/services/cli/main.js to run, or `released` for the last release")
  .addOption(
    new Option('--only <names...>', 'the scenarios to play').choices([
      ...namesOf([...SCENARIOS, ...FAILOVERS]),
      'failovers',
    ]),
  )
  .parse()
  .opts();

const dir = mkdtempSync(join(tmpdir(), 'salvo-credentials-'));
const credentials = await ensureCredentials(dir);
const waiting = SCENARIOS.filter(({ name }) => only?.includes(name) ?? true);
const waitingFailovers = FAILOVERS.filter(({ name }) => !only || only.includes(name) || only.includes('failovers'));
const build = salvo === 'released' ? await releasedSalvo() : salvo && resolve(salvo);
const options = { credentials, salvo: build, seed, size: size - (size % 2) };
const running = new Set<Trial | Drill>();
const failed: string[] = [];

async function finish(code: number) {
  waiting.length = 0;
  waitingFailovers.length = 0;
  await Promise.all([...running].map((trial) => trial.close()));
  rmSync(dir, { recursive: true, force: true });
  process.exit(code);
}

async function play(scenario: Scenario | FailoverScenario, trial: Trial | Drill) {
  const startedAt = performance.now();
  running.add(trial);
  const error = await trial.play().catch((error) => error.message);
  running.delete(trial);
  const holds = !error && trial.measures.every(({ value, limit = Infinity }) => value <= limit);
  if (!holds) failed.push(scenario.name);
  const figures = trial.measures.map(
    ({ name, value, limit }) => `${name} ${value}${limit === undefined ? '' : ` (limit ${limit})`}`,
  );
  const seconds = Math.round((performance.now() - startedAt) / 1000);
  console.log(
    `${holds ? 'ok  ' : 'FAIL'} ${scenario.name}, ${seconds} s: ${scenario.fault}\n     ${figures.join(', ')}`,
  );
  if (error) console.log(error);
}

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => finish(130));
console.log(`Seed ${seed}, ${size} subscribers, ${waiting.length + waitingFailovers.length} scenarios`);
await Promise.all(
  Array.from({ length: jobs }, async () => {
    for (let scenario = waiting.shift(); scenario; scenario = waiting.shift())
      await play(scenario, new Trial(scenario, options));
  }),
);
for (const scenario of waitingFailovers) await play(scenario, new Drill(scenario, options));
console.log(
  failed.length > 0
    ? `To repeat: npm run chaos -- --seed ${seed} --size ${size}${salvo ? ` --salvo ${salvo}` : ''} --only ${failed.join(' ')}`
    : 'All held.',
);
await finish(failed.length > 0 ? 1 : 0);
