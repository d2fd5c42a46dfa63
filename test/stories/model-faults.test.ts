// Random stories under caps, approval and quiet hours, with lost replies, killed workers and changing tokens. Each ends
// with a correction, and is judged by the text that each phone is left with.
import { expect, test } from 'vitest';
import { HOUR_MS } from '../../shared/domain/common/clock.ts';
import { LEASE_MS } from '../../shared/store/tubes/tubes.ts';
import { ABOVE, useNewsroom } from '../approval/newsroom.ts';
import { fc } from '../support/seed.ts';
import { tokenFor } from '../support/stack.ts';
import { asleep, isAtRest, range } from './desk.ts';

const crowdOf = useNewsroom(({ fcm }) => ({ fcm, caps: [{ max: 1, hours: 24 }] }), { workers: 0 });
const PHONES = 3 * ABOVE;
const otherPlatform = (platform: string) => (platform === 'ios' ? 'android' : 'ios');
const isSleeper = (phone: number) => phone % 4 === 0;
/** These fall asleep just before the last correction. */
const NAPPERS = [1, 5, 9];

/** What befalls the pushes that a step sets off. No worker runs from then until the next step has been taken. */
const fault = fc.constantFrom('none', 'lostReplies', 'killedWorker');
const who = fc.constantFrom('cms', 'cms', 'ann');
const phones = fc.subarray(range(0, PHONES), { minLength: 1, maxLength: 6 });
const change = fc.constantFrom('body', 'variant');
const step = fc.oneof(
  fc.record({
    verb: fc.constant('correct'),
    to: fc.constantFrom('everyone', 'waiting', 'received'),
    change,
    who,
    fault,
  }),
  fc.record({ verb: fc.constantFrom('winner', 'winner', 'resend'), who, fault }),
  fc.record({ verb: fc.constantFrom('approve', 'cancel', 'wait'), fault }),
  fc.record({ verb: fc.constantFrom('newToken', 'newPlatform', 'otherStory'), phones }),
);
const run = fc.record({
  first: fc.record({ isTest: fc.boolean(), isCrowded: fc.boolean(), who, fault }),
  steps: fc.array(step, { maxLength: 5 }),
  last: fc.record({ to: fc.constantFrom('received', 'received', 'everyone'), change, who, fault }),
  /** These change platform while the last correction waits for morning. */
  movers: phones,
});

async function play({ first, steps, last, movers }) {
  const crowd = await crowdOf(PHONES);
  const { stack, topic, tryTo, rest, wallTime } = crowd;
  const { simulator } = stack;
  const devices = crowd.tokens.map((token) => ({ platform: 'ios', tokens: [token] }));
  const update = (phone: number, fields: object) =>
    stack.register([{ platform: devices[phone].platform, token: devices[phone].tokens.at(-1), ...fields }]);
  for (const phone of range(0, PHONES).filter(isSleeper)) await update(phone, asleep(wallTime));

  /** All that a phone was sent under any of its tokens, in order. */
  const textsOn = (phone: number) =>
    devices[phone].tokens
      .flatMap((token) => simulator.arrivals({ token }))
      .sort((one, other) => one.index - other.index)
      .map(({ body }) => JSON.stringify(body))
      .map((text) => ({ title: text.match(/title-(\w+)/)[1], body: Number(text.match(/body-(\d+)/)?.[1]) }));
  const storyOn = (phone: number) => textsOn(phone).filter(({ title }) => title !== 'other');

  let head: string;
  let worker: Record<'stop' | 'kill', () => unknown> | undefined;
  let versions = 0;
  let hasKilled = false;
  let isNight = true;
  const readStory = async () => Promise.all((await stack.status(head)).story.map(({ id }) => stack.status(id)));

  async function work() {
    worker ??= await stack.addMortalWorker();
  }
  async function halt(how: 'stop' | 'kill') {
    await worker?.[how]();
    worker = undefined;
    hasKilled ||= how === 'kill';
    stack.moveClock(LEASE_MS);
  }

  async function suffer(fault: string, action: () => Promise<unknown>) {
    const before = simulator.stats();
    const hasSent = () => simulator.stats().apns + simulator.stats().fcm > before.apns + before.fcm;
    const faults = { lostReplies: { dropEvery: 3, latencyMs: 20 }, killedWorker: { latencyMs: 300 } }[fault];
    simulator.setFaults(faults ?? {});
    await action();
    await work();
    const readLost = async () => (await readStory()).reduce((sum, { counts }) => sum + counts.repeated, 0);
    const lostBefore = await readLost();
    const hasStruck = async () => (fault === 'lostReplies' ? (await readLost()) > lostBefore : faults && hasSent());
    await stack.until(head, async () => (await hasStruck()) || (await readStory()).every(isAtRest));
    if (faults) await halt(fault === 'killedWorker' ? 'kill' : 'stop');
    simulator.setFaults({});
  }

  async function approve() {
    for (const { id, state, revision } of await readStory()) {
      if (state === 'review') await tryTo('bob', 'approve', id, { revision });
    }
  }

  /** Lets all go out that is due. */
  async function settle() {
    await work();
    await stack.until(head, async () => {
      await approve();
      return (await readStory()).every((status) => isAtRest(status) && status.state !== 'review');
    });
    await rest(head);
  }

  async function wait() {
    await settle();
    if (isNight) expect(range(0, PHONES).filter(isSleeper).flatMap(storyOn), 'no sleeper is woken').toEqual([]);
    isNight = false;
    await crowd.pass(head, 3 * HOUR_MS);
  }

  /** The newest title of variant A, and the newest body. */
  const newest = { title: 'A0', body: 0 };
  function corrected(message, change: string) {
    const version = ++versions;
    const [variant, ...others] = message.variants ?? [];
    return change === 'variant' && variant?.title.startsWith('title-A')
      ? {
          text: { title: `A${version}` },
          message: { ...message, variants: [{ ...variant, title: `title-A${version}` }, ...others] },
        }
      : { text: { body: version }, message: { ...message, body: `body-${version}` } };
  }

  /** False if the story does not offer it now. */
  async function follow({ verb, to, change, who = 'cms' }) {
    const target = (await readStory()).findLast(({ actions }) => actions.includes(verb));
    if (!target) return false;
    const { text, message } = verb === 'correct' ? corrected(target.message, change) : {};
    const body = { correct: { to, message }, winner: { variant: 'B' }, resend: {} }[verb];
    const reply = await tryTo(who, verb, target.id, body);
    if (reply.status === 409) return false;
    expect(reply.status, JSON.stringify(reply.body)).toBeLessThan(300);
    Object.assign(newest, text);
    return true;
  }

  async function changeTokens(changing: number[], platformOf: (platform: string) => string) {
    for (const phone of changing) {
      const device = devices[phone];
      const previousToken = device.tokens.at(-1);
      device.platform = platformOf(device.platform);
      // Only an FCM token can be either platform's.
      device.tokens.push(tokenFor('android', `${topic} ${phone} ${device.tokens.length}`));
      await update(phone, { previousToken });
    }
  }

  async function sendOtherStory(readers: number[]) {
    const other = `${topic}-${++versions}`;
    for (const phone of readers) await update(phone, { addTopics: [other] });
    await work();
    const message = { title: 'title-other' };
    const { id } = await crowd.fire('cms', { audience: { topics: [other] }, message, quietHours: 'ignore' });
    await stack.finished(id);
  }

  try {
    if (first.isCrowded) await sendOtherStory([1, 2, 4]);
    const variants = ['A0', 'B'].map((title) => ({ share: 50, title: `title-${title}` }));
    const message = { title: 'title-B', body: 'body-0', ...(first.isTest && { variants }) };
    await suffer(first.fault, async () => {
      const request = { ...crowd.request, message, testPercent: first.isTest ? 60 : undefined };
      head = (await crowd.call(first.who, 'POST', 'broadcasts', request)).body.id;
    });
    for (const one of steps) {
      if (one.verb === 'wait') await wait();
      else if (one.verb === 'newToken') await changeTokens(one.phones, (platform) => platform);
      else if (one.verb === 'newPlatform') await changeTokens(one.phones, otherPlatform);
      else if (one.verb === 'otherStory') await sendOtherStory(one.phones);
      else await suffer(one.fault, () => (one.verb === 'approve' ? approve() : follow(one)));
    }

    for (const [phone, { tokens }] of devices.entries()) {
      if (storyOn(phone).length === 0) continue;
      const traces = (await readStory()).map(({ id }) =>
        stack.call('GET', `broadcasts/${id}/trace?token=${tokens.at(-1)}`),
      );
      const answers = (await Promise.all(traces)).map(({ body }) => body.devices[0]);
      const mayShow = answers.some(({ outcome, mayHaveArrived }) => outcome === 'sent' || mayHaveArrived);
      // A live worker may be about to record it.
      if (!worker) expect(mayShow, `the trace knows of phone ${phone}`).toBe(true);
    }

    for (const phone of NAPPERS) await update(phone, asleep(wallTime));
    await suffer(last.fault, async () => {
      if (await follow({ verb: 'correct', ...last })) return;
      expect(range(0, PHONES).flatMap(storyOn), 'what a phone shows can be corrected').toEqual([]);
      await follow({ verb: 'correct', ...last, to: 'everyone' });
    });
    await settle();
    await changeTokens(movers, otherPlatform);
    await wait();
    await stack.until(head, async () => (await readStory()).every(({ finishedAt }) => finishedAt));

    for (const phone of range(0, PHONES)) {
      const texts = storyOn(phone);
      const bodies = texts.map(({ body }) => body);
      expect(bodies, 'no older text over a newer one').toEqual(bodies.toSorted((one, other) => one - other));
      const otherStories = new Set(textsOn(phone).map(({ title }) => title === 'other'));
      // A correction is free of the caps, and after a worker's death it can reach a phone that was at one.
      if (!hasKilled) expect(otherStories.size, 'within the cap').toBeLessThanOrEqual(1);
      if (texts.length === 0) continue;
      const { title, body } = texts.at(-1);
      expect({ phone, title, body }, 'no old text is left').toEqual({
        phone,
        title: title === 'B' ? 'B' : newest.title,
        body: newest.body,
      });
    }
  } finally {
    await halt('stop');
  }
}

test('whatever is lost on the way, a correction leaves no phone with an old text', async () => {
  await fc.assert(fc.asyncProperty(run, play), { numRuns: Number(process.env.RUNS ?? 25), endOnFailure: true });
}, 600_000);
