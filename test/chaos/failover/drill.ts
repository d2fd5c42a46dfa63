// Plays one failover scenario against real processes, and judges it only by the API and the simulator.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Simulator } from '../../../services/simulator/simulator.ts';
import { type Dice, dice } from '../dice.ts';
import { Fleet, type PlayOptions } from '../fleet.ts';
import { checkAudit } from './checks/audit.ts';
import { checkLive } from './checks/live.ts';
import { checkRows } from './checks/rows.ts';
import { checkSends } from './checks/sends.ts';
import { checkSweep } from './checks/sweep.ts';
import { Admins, SPARE_APPS } from './clients/admins.ts';
import { Caller } from './clients/caller.ts';
import { IDENTITY_SECRET } from './clients/changes.ts';
import { poll } from './clients/pace.ts';
import { clockTime, Readers } from './clients/readers.ts';
import { ScoreFeed } from './clients/score-feed.ts';
import { Senders } from './clients/senders.ts';
import { clusterTopology } from './redis/cluster.ts';
import { type Failover, failOver, type Plan } from './redis/failover.ts';
import { ReplyLoss } from './redis/reply-loss.ts';
import { sentinelTopology } from './redis/sentinel.ts';
import type { Topology } from './redis/topology.ts';
import { Verdict } from './verdict.ts';

const MENDING_MS = 45_000;
/** Salvo promises to outlast one failover at a time, so each finds it at rest from the last. */
const REST_MS = 3000;
/** Enough for each master to have several, at half the default's cost for a small broadcast. */
const CLUSTER_SHARDS = 8;
const MOST_ARRIVALS = 1e6;

export interface FailoverScenario {
  name: string;
  /** The fault, in words. */
  fault: string;
  topology: 'sentinel' | 'cluster';
  /** Of each master. Default: 1. */
  replicas?: number;
  /** How many are registered at the start. Half as many again are left to register later. */
  households: number;
  /** Every rule must have had something to judge. */
  triesEveryRule?: boolean;
  play(drill: Drill): Promise<unknown>;
}

export class Drill extends Fleet {
  readonly verdict = new Verdict();
  readonly replyLoss = new ReplyLoss();
  readonly failovers: Failover[] = [];
  readonly dice: Dice;
  readonly caller: Caller;
  readonly readers: Readers;
  readonly senders: Senders;
  readonly admins: Admins;
  readonly feed: ScoreFeed;
  readonly scenario: FailoverScenario;
  simulator!: Simulator;
  topology!: Topology;

  constructor(scenario: FailoverScenario, { credentials, salvo, seed }: PlayOptions) {
    super(credentials, salvo);
    const ownSeed = `${seed} ${scenario.name}`;
    this.scenario = scenario;
    this.dice = dice(ownSeed);
    this.caller = new Caller(this.verdict, dice(`${ownSeed} caller`));
    this.readers = new Readers(this.caller, this.verdict, ownSeed, scenario.households * 1.5);
    this.senders = new Senders(this.caller);
    this.admins = new Admins(this.caller, this.verdict);
    this.feed = new ScoreFeed(this.caller);
  }

  /** The households that were registered at the start. */
  get settled() {
    return this.readers.households.slice(0, this.scenario.households);
  }

  get newcomers() {
    return this.readers.households.slice(this.scenario.households);
  }

  rest() {
    return sleep(REST_MS);
  }

  async failOver(plan: Plan) {
    const { lostWrites, lostBytes } = await failOver(this.topology, plan, this.failovers);
    const describe = () => `A gap lost ${lostWrites} writes of clients, and ${lostBytes} bytes in all`;
    if (plan.gapMs) this.verdict.check('bit', lostWrites > 0 && lostBytes > 0, describe);
  }

  private async setUp() {
    const { topology, replicas = 1 } = this.scenario;
    this.simulator = await this.addSimulator(MOST_ARRIVALS);
    const identitySecretFile = join(this.dir, 'identity.secret');
    writeFileSync(identitySecretFile, IDENTITY_SECRET);
    const news = { ...this.appFor(this.simulator, 10_000), identitySecretFile };
    // Every phone has the same address here.
    const limits = { newTokensPerClient: 1e6 };
    this.configure({ news, ...Object.fromEntries(SPARE_APPS.map((name) => [name, {}])) }, { limits });
    this.topology = await (topology === 'cluster' ? clusterTopology : sentinelTopology)(this, this.replyLoss, replicas);
    this.redisUrl = this.topology.url;
    if (topology === 'cluster') this.shards = CLUSTER_SHARDS;
    const [first, second] = await Promise.all([
      this.start('api'),
      this.start('api'),
      this.addWorker(),
      this.addWorker(),
    ]);
    this.caller.urls = [first.url, second.url];
    this.url = first.url;
    const makeKey = async (role: string) => (await this.call('POST', '/v1/keys', { name: role, role })).key;
    this.readers.keys = { device: await makeKey('device'), server: await makeKey('server') };
    await this.readers.settle(this.settled);
  }

  /** Once Salvo has mended, a broadcast and personal pushes show whom each row really reaches. */
  private async probe() {
    const { senders, readers } = this;
    await senders.fire(senders.broadcast({}));
    for (const index of [0, 1]) {
      await senders.fire(
        senders.personal(new Map(readers.households.map((one) => [one, { userId: one.users[index] }]))),
      );
    }
  }

  private async judge() {
    const { verdict } = this;
    const deadline = Date.now() + MENDING_MS;
    for (const check of [checkAudit, checkRows]) {
      verdict.include(
        await poll(
          deadline - Date.now(),
          () => check(this),
          ({ holds }) => holds,
        ),
      );
    }
    await this.admins.check();
    if (this.feed.id) await checkLive(this);
    await this.probe();
    await checkSends(this);
    await checkSweep(this);
    const { untried } = verdict;
    if (this.scenario.triesEveryRule) verdict.check('bit', untried.length === 0, () => `Nothing tried: ${untried}`);
  }

  private measureAll() {
    const { caller, readers, failovers } = this;
    const figures = {
      failovers: failovers.length,
      'writes lost in gaps': failovers.reduce((sum, { lostWrites }) => sum + lostWrites, 0),
      "Redis's replies lost": this.replyLoss.lost,
      "Salvo's replies lost": caller.counts.lostReplies,
      requests: caller.counts.requests,
      'answers in doubt': caller.counts.unconfirmed,
      'slowest answer (ms)': caller.counts.slowestMs,
      'changes confirmed': readers.counts.confirmed,
      'changes given up': readers.counts.givenUp,
      sends: this.senders.sends.length,
      checks: this.verdict.checks,
    };
    for (const [name, value] of Object.entries(figures)) this.measure(name, value);
  }

  private evidence() {
    const failovers = this.failovers.map(
      ({ plan, startedAt, killedAt, endedAt }) =>
        `     Failover at ${[startedAt, killedAt ?? [], endedAt].flat().map(clockTime).join(', ')}: ${JSON.stringify(plan)}`,
    );
    return [...this.verdict.report(), ...failovers, this.warnings].join('\n');
  }

  async play() {
    try {
      await this.setUp();
      await this.scenario.play(this);
      await this.judge();
    } catch (error) {
      throw new Error(`${(error as Error).stack}\n${this.evidence()}`, { cause: error });
    } finally {
      this.measureAll();
      await this.close();
    }
    if (!this.verdict.holds) throw new Error(this.evidence());
  }
}
