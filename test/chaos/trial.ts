// Plays one scenario: fire, inject the fault mid-broadcast, and judge by what the simulator received.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import type { Faults, Simulator } from '../../services/simulator/simulator.ts';
import type { Status } from '../../shared/domain/reports/status.ts';
import { startRedis } from '../support/redis.ts';
import { phones } from '../support/tokens.ts';
import { addsUp } from './counts.ts';
import { type Dice, dice } from './dice.ts';
import { Fleet, type PlayOptions, until } from './fleet.ts';

/** An undisturbed broadcast is slowed to last this long. */
const BROADCAST_SECONDS = 6;
const POLL_MS = 100;
/** Subscribers with this topic are left out of the scenario's broadcast. */
export const BYSTANDERS = 'bystanders';
export const MESSAGE = { title: 'Hello', body: 'World' };

export interface Scenario {
  name: string;
  /** The fault, in words. */
  fault: string;
  /** Default: 2. */
  workers?: number;
  /** Multiplies the audience, and lifts the rate limit. */
  flatOut?: number;
  /** The simulator's faults from the start. */
  faults?: Faults;
  broadcast?: object;
  /** More settings for the app. */
  settings?: object;
  /** Gives the URL that Salvo is to use, in place of the trial's own Redis. */
  redisUrl?(trial: Trial): Promise<string>;
  /** Runs once the audience is registered. */
  before?(trial: Trial): Promise<unknown>;
  /** Runs as soon as the broadcast is fired. */
  atOnce?(trial: Trial): Promise<unknown>;
  /** Runs when a seeded share of the pushes has arrived. */
  midway?(trial: Trial): Promise<unknown>;
  /** Runs when the broadcast has ended and been judged. */
  after?(trial: Trial): Promise<unknown>;
  /** Default: 0. */
  maxRepeats?: number;
  /** Redis may forget writes, and with them that a push was ever taken, so `repeated` may fall short. */
  forgets?: boolean;
  /** Some may be missed, if each is counted under this ending. */
  mayEnd?: 'failed' | 'invalid';
}

export interface TrialOptions extends PlayOptions {
  size: number;
}

/** A subscriber, with every token that it has had. One who came or went meanwhile may or may not get the push. */
export interface Person {
  platform: string;
  tokens: string[];
  isPassing?: boolean;
}

export class Trial extends Fleet {
  readonly size: number;
  readonly ratePerSecond: number;
  /** A whole number from 0 up to a limit, which follows from the seed. */
  readonly draw: Dice['below'];
  readonly people: Person[];
  simulator!: Simulator;
  id = '';
  /** As of the latest poll. */
  status!: Status;
  private readonly scenario: Scenario;
  private readonly seed: number;
  private ownRedis: ReturnType<Trial['startRedis']> | undefined;

  constructor(scenario: Scenario, { credentials, salvo, seed, size }: TrialOptions) {
    super(credentials, salvo);
    this.draw = dice(`${seed} ${scenario.name}`).below;
    this.scenario = scenario;
    this.seed = seed;
    this.size = size * (scenario.flatOut ?? 1);
    this.ratePerSecond = scenario.flatOut ? 1e6 : Math.ceil(size / 2 / BROADCAST_SECONDS);
    this.people = phones(this.size).map(({ platform, token }) => ({ platform, tokens: [token] }));
  }

  async time<Result>(name: string, limitMs: number | undefined, work: () => Promise<Result>) {
    const startedAt = performance.now();
    const result = await work();
    this.measure(`${name} (ms)`, performance.now() - startedAt, limitMs);
    return result;
  }

  private async startRedis() {
    // A write reaches the kernel before its reply, so it outlives kill -9, and no trial waits for a busy disk.
    const server = await startRedis(['--appendfsync', 'no']);
    this.onClose(server.stop);
    const client = new Redis({ path: server.socket, maxRetriesPerRequest: null }).on('error', () => {});
    this.onClose(() => client.disconnect());
    return { ...server, client };
  }

  /** The trial's own Redis, with a connection for meddling. */
  redis() {
    this.ownRedis ??= this.startRedis();
    return this.ownRedis;
  }

  /** The settings of `news` when all is well. */
  get app() {
    return { ...this.appFor(this.simulator, this.ratePerSecond), ...this.scenario.settings };
  }

  async register(subscribers: object[], app = 'news') {
    const lines = subscribers.map((subscriber) => JSON.stringify(subscriber)).join('\n');
    const { errors } = await this.call('POST', `/v1/apps/${app}/subscribers/import`, lines);
    assert.deepEqual(errors, []);
  }

  async fire(broadcast: object, app = 'news'): Promise<string> {
    return (await this.call('POST', `/v1/apps/${app}/broadcasts`, { message: MESSAGE, ...broadcast })).id;
  }

  /** Follows a broadcast to its end, checking at every poll that its counts add up. */
  async follow(id: string, app = 'news', onStatus = (_status: Status) => {}) {
    for (const deadline = Date.now() + 170_000; Date.now() < deadline; await sleep(POLL_MS)) {
      const status: Status = await this.call('GET', `/v1/apps/${app}/broadcasts/${id}`);
      onStatus(status);
      assert(addsUp(status), `The counts do not add up: ${JSON.stringify(status.platforms)}`);
      if (status.finishedAt) return status;
    }
    throw new Error('The broadcast did not end');
  }

  /** Waits until another `share` of the audience has been reached. */
  async advance(share: number) {
    const goal = Math.min(this.size, this.simulator.stats().unique + this.size * share);
    await until(`${goal} pushes have arrived`, () => this.simulator.stats().unique >= goal);
  }

  async problem(pattern: RegExp) {
    return until(`problems has ${pattern}`, () => this.status.problems.find((text) => pattern.test(text)));
  }

  private async setUp() {
    const { scenario } = this;
    this.simulator = await this.addSimulator();
    this.simulator.setFaults({ latencyMs: 20, ...scenario.faults });
    this.configure({ news: this.app });
    this.redisUrl = (await scenario.redisUrl?.(this)) ?? (await this.redis()).url;
    if (!this.redisUrl.includes('+cluster')) this.shards = 2;
    const workers = Array.from({ length: scenario.workers ?? 2 }, () => this.addWorker());
    this.url = (await Promise.all([this.start('api'), ...workers]))[0].url;
    await this.register(phones(this.size));
    await scenario.before?.(this);
  }

  private async inject() {
    await this.scenario.atOnce?.(this);
    if (!this.scenario.midway) return;
    await this.advance((10 + this.draw(25)) / 100);
    assert(this.simulator.stats().unique < this.size, 'The broadcast ended before the fault');
    await this.scenario.midway(this);
  }

  private judge() {
    const { maxRepeats = 0, forgets, mayEnd } = this.scenario;
    const { state, counts } = this.status;
    const arrived = this.simulator.counts();
    let [reached, missed, repeats] = [0, 0, 0];
    for (const { tokens, isPassing } of this.people) {
      const pushes = tokens.reduce((sum, token) => sum + (arrived.get(token) ?? 0), 0);
      if (pushes > 0) [reached, repeats] = [reached + 1, repeats + pushes - 1];
      else if (!isPassing) missed++;
    }
    const excused = mayEnd ? counts[mayEnd] : 0;
    for (const [name, value] of Object.entries({ reached, missed, repeated: counts.repeated }))
      this.measure(name, value);
    this.measure('repeats', repeats, Number.isFinite(maxRepeats) ? maxRepeats : undefined);

    assert.equal(state, 'done');
    assert.equal(counts.pending + counts.deferred, 0, 'Pushes are outstanding after the end');
    assert(missed <= excused, `${missed} subscribers were missed`);
    assert(repeats <= maxRepeats, `${repeats} repeats, where ${maxRepeats} are allowed`);
    assert(forgets || repeats <= counts.repeated, `${repeats} repeats, but the status owns up to ${counts.repeated}`);
    assert(counts.sent <= reached && counts.sent + excused >= reached, `${reached} reached, ${counts.sent} counted`);
    if (!this.people.some(({ isPassing }) => isPassing)) assert.equal(counts.matched, this.people.length);
  }

  async play() {
    try {
      await this.setUp();
      this.id = await this.fire({ audience: { excludeTopics: [BYSTANDERS] }, ...this.scenario.broadcast });
      this.status = await this.call('GET', `broadcasts/${this.id}`);
      await Promise.all([this.follow(this.id, 'news', (status) => (this.status = status)), this.inject()]);
      this.judge();
      await this.scenario.after?.(this);
    } catch (error) {
      const { state, counts, problems, reasons } = this.status ?? {};
      const evidence = JSON.stringify({ state, counts, problems, reasons, arrived: this.simulator?.stats() });
      const message = `${(error as Error).message}\nSeed ${this.seed}: ${evidence}\n${this.warnings}`;
      throw new Error(message, { cause: error });
    } finally {
      await this.close();
    }
  }
}
