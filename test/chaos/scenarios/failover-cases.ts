// One failover or lost reply each, aimed where random clients would seldom hit hard.
import { setTimeout as sleep } from 'node:timers/promises';
import { CHANGES, type Change, put, register } from '../failover/clients/changes.ts';
import type { Household, Phone } from '../failover/clients/household.ts';
import { every, inParallel } from '../failover/clients/pace.ts';
import { SCORE_MARKER } from '../failover/clients/score-feed.ts';
import type { Drill, FailoverScenario } from '../failover/drill.ts';
import type { Plan } from '../failover/redis/failover.ts';
import { until } from '../fleet.ts';

const GAP_MS = 2000;
/** About what a failover takes under Redis Cluster's default `cluster-node-timeout` of 15 seconds. */
const USUAL_OUTAGE_MS = 20_000;

type Kind = (phone: Phone) => Change;

/** Each phone makes these changes in turn. Every other household gives up at the first doubt. */
function changeAll({ readers }: Drill, households: Household[], kinds: Kind[], onTried = () => {}) {
  return Promise.all(
    households.map(async (household, position) => {
      const givesUp = position % 2 === 0;
      for (const phone of household.phones) {
        for (const kind of kinds) if (!household.isRetired) await readers.make(phone, kind(phone), givesUp);
      }
      if (givesUp) onTried();
    }),
  );
}

/** A gap that lasts until the households that give up have made their changes. */
function gapOfChanges(drill: Drill, households: Household[], kinds: Kind[]): Plan {
  let tried = 0;
  return {
    gapMs: GAP_MS,
    meanwhile: () => changeAll(drill, households, kinds, () => tried++),
    isRipe: () => tried >= households.length / 2,
  };
}

/** The app has its new token whether or not Salvo confirmed the old one. */
const changeToken: Kind = (phone) => {
  if (!phone.previousToken) phone.newToken();
  return put(phone, {}, false);
};

export const plannedOptOuts: FailoverScenario = {
  name: 'sentinel-planned',
  fault: 'Opt-outs and registrations during a planned SENTINEL FAILOVER',
  topology: 'sentinel',
  households: 400,
  async play(drill) {
    const { readers, settled, newcomers } = drill;
    const stop = new AbortController();
    const changes = every(15, stop.signal, async (turn) => {
      const phone = (turn % 3 === 0 ? newcomers[turn / 3] : settled[turn - Math.ceil(turn / 3)])?.phones[0];
      if (phone) await readers.make(phone, turn % 3 === 0 ? register(phone, false) : CHANGES.optOut(phone));
    });
    await drill.failOver({ isPlanned: true }).finally(() => stop.abort());
    await changes;
    await inParallel(newcomers, ({ phones: [, phone] }) => readers.make(phone, register(phone, false)));
  },
};

export const sentinelGap: FailoverScenario = {
  name: 'sentinel-gap',
  fault: 'A cancel, a revocation, erasures and registrations in a gap, and then deletes by the saved ids',
  topology: 'sentinel',
  households: 200,
  async play(drill) {
    const { readers, senders, admins, settled, newcomers } = drill;
    const [early, late] = [newcomers.slice(0, 50), newcomers.slice(50)];
    await admins.makeKey();
    const wrong = await senders.fire(senders.broadcast({ undoSeconds: 20 }));
    const { meanwhile, ...gap } = gapOfChanges(drill, early, [(phone) => register(phone, false)]);
    const erase = () => changeAll(drill, settled.slice(0, 20), [CHANGES.erase]);
    const stopAll = () => [senders.stop(wrong, 'cancel'), admins.revokeKey(), admins.pauseApp()];
    await drill.failOver({ ...gap, meanwhile: () => Promise.all([meanwhile(), erase(), ...stopAll()]) });
    await readers.settle(late);
    await changeAll(drill, early, [CHANGES.deleteById]);
  },
};

function onCluster(name: string, fault: string, households: number, play: FailoverScenario['play']): FailoverScenario {
  return { name: `cluster-${name}`, fault, topology: 'cluster', households, play };
}

export const newTokens = onCluster('new-tokens', '300 devices change token in a gap', 150, async (drill) => {
  await drill.failOver({ group: 1, ...gapOfChanges(drill, drill.settled, [changeToken]) });
  // Each app starts again, as it would.
  await changeAll(drill, drill.settled, [(phone) => put(phone, {})]);
});

export const strangers = onCluster(
  'strangers',
  '60 devices register and change token in a gap, and others register after it',
  300,
  async (drill) => {
    const [early, late] = [drill.newcomers.slice(0, 30), drill.newcomers.slice(30)];
    await drill.failOver({ group: 1, ...gapOfChanges(drill, early, [(phone) => register(phone, false), changeToken]) });
    await drill.readers.settle(late);
    await changeAll(drill, early, [(phone) => put(phone, {}, false)]);
  },
);

export const users = onCluster('users', 'Erasures and changes of attributes in a gap', 120, (drill) => {
  const kind: Kind = (phone) => CHANGES[drill.settled.indexOf(phone.household) < 60 ? 'erase' : 'attributes'](phone);
  return drill.failOver({ group: 1, ...gapOfChanges(drill, drill.settled, [kind]) });
});

export const churn = onCluster(
  'churn',
  'Each household gives up three random changes in a gap, and makes two more before Salvo has mended',
  120,
  (drill) => {
    const { readers, settled, failovers } = drill;
    let tried = 0;
    const live = async (household: Household) => {
      for (let turn = 0; turn < 3; turn++) await readers.makeAny(household, true);
      tried++;
      await until('the master is dead', () => failovers[0].killedAt);
      for (let turn = 0; turn < 2; turn++) await readers.makeAny(household, false);
    };
    const meanwhile = () => Promise.all(settled.map(live));
    return drill.failOver({
      group: drill.dice.below(3),
      gapMs: GAP_MS,
      meanwhile,
      isRipe: () => tried === settled.length,
    });
  },
);

export const lostBroadcast = onCluster(
  'lost-broadcast',
  'The control master loses a new broadcast, which is fired again with its key 12 seconds later',
  500,
  async (drill) => {
    const { senders, caller, simulator, verdict } = drill;
    const send = senders.broadcast({ ratePerSecond: 100 });
    const meanwhile = () => senders.fire(send, true);
    await drill.failOver({ gapMs: GAP_MS, meanwhile, isRipe: () => simulator.stats().unique >= 100 });
    verdict.check('bit', send.id && !(await caller.read(`broadcasts/${send.id}`)), () => 'The broadcast was not lost');
    await sleep(drill.failovers[0].killedAt + 12_000 - Date.now());
    await senders.fire(send);
  },
);

export const lostEnding = onCluster(
  'lost-ending',
  'The control master has a gap of 13 seconds as a broadcast ends',
  500,
  async (drill) => {
    const { senders, caller, simulator, settled } = drill;
    const { id } = await senders.fire(senders.broadcast({ ratePerSecond: 70 }));
    await until('the broadcast is near its end', () => simulator.stats().unique > settled.length * 2 * 0.9);
    let endedAt = Infinity;
    const meanwhile = async () => {
      await until('the broadcast has ended', async () => (await caller.read(`broadcasts/${id}`)).finishedAt);
      endedAt = Date.now();
    };
    const isRipe = () => Date.now() > endedAt + 11_000;
    await drill.failOver({ gapMs: 13_000, outageMs: USUAL_OUTAGE_MS, meanwhile, isRipe });
  },
);

export const lostReply = onCluster(
  'lost-reply',
  'One reply is lost to each of a live update, a fire without a key and personal pushes',
  50,
  async ({ feed, senders, replyLoss, verdict, settled }) => {
    await feed.start();
    const sends = [true, false].flatMap((hasKey) => [
      senders.broadcast({ hasKey }),
      senders.personal(new Map(settled.map((one) => [one, { userId: one.users[0] }])), hasKey),
    ]);
    for (const namesSequence of [false, true]) await feed.update(namesSequence, () => replyLoss.loseNext(SCORE_MARKER));
    for (const send of sends) {
      replyLoss.loseNext(send.title);
      await senders.fire(send);
    }
    verdict.check('bit', replyLoss.lost === sends.length + 2, () => `Only ${replyLoss.lost} replies were lost`);
  },
);
