// Random runs of an editor's controls against a moving clock, judged by what each phone was sent.
import { expect, test } from 'vitest';
import { HOUR_MS, MINUTE_MS } from '../../shared/domain/common/clock.ts';
import { fc } from '../support/seed.ts';
import { range, useDesk } from './desk.ts';

const crowdOf = useDesk();
const PHONES = 18;
const offsetOf = (phone: number) => [0, -3, -6][phone % 3];

const undoSeconds = fc.constantFrom(0, 600, 600);
const time = fc.record({
  kind: fc.constantFrom('now', 'sendAt', 'localTime', 'localTime'),
  hours: fc.integer({ min: 0, max: 3 }),
});
const step = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      verb: fc.constant('correct'),
      to: fc.constantFrom('everyone', 'waiting', 'received'),
      undoSeconds,
    }),
  },
  { weight: 3, arbitrary: fc.record({ verb: fc.constantFrom('winner', 'winner', 'resend'), undoSeconds }) },
  { weight: 3, arbitrary: fc.record({ verb: fc.constantFrom('edit', 'pause', 'resume', 'cancel') }) },
  { weight: 1, arbitrary: fc.record({ verb: fc.constant('undo') }) },
  { weight: 1, arbitrary: fc.record({ verb: fc.constant('reschedule'), time }) },
  {
    weight: 3,
    arbitrary: fc.record({ verb: fc.constant('wait'), ms: fc.constantFrom(0, 11 * MINUTE_MS, 2 * HOUR_MS) }),
  },
);
/** Half of what has an undo window is undone at once. */
const move = fc
  .tuple(step, fc.boolean())
  .map(([one, regrets]) => (one.undoSeconds && regrets ? [one, { verb: 'undo' }] : [one]));
const moves = fc.array(move, { minLength: 2, maxLength: 9 }).map((all) => all.flat());
const run = fc.record({ isTest: fc.boolean(), time, steps: moves });

async function play({ isTest, time: firstTime, steps }) {
  const crowd = await crowdOf(PHONES, (phone) => ({ timezone: `-0${-offsetOf(phone)}:00` }));
  const { stack, call, act, pass, rest, arrivals, wallTime } = crowd;
  let versions = 0;
  const plainText = () => ({ title: 'Title', body: String(++versions) });
  const text = (of) =>
    of.testPercent ? { ...plainText(), variants: ['A', 'B'].map((title) => ({ share: 50, title })) } : plainText();
  const timing = ({ kind, hours }) =>
    ({ sendAt: { sendAt: `${wallTime(hours)}Z` }, localTime: { localTime: wallTime(hours) } })[kind];

  const start = { ...(isTest && { testPercent: 50 }), ...timing(firstTime) };
  const head = await crowd.fire({ ...start, message: text(start) });
  /** What the editor asked of each broadcast. */
  const asked = new Map([[head, { verb: 'fire', version: 1, timing: timing(firstTime) }]]);
  const deeds = [];
  const undone = new Set();

  function expectNothingEarly() {
    for (const phone of range(0, PHONES)) {
      for (const { body } of arrivals(phone)) {
        const { sendAt, localTime } = asked.get(body.salvo.broadcast).timing ?? {};
        const dueAt = localTime ? Date.parse(`${localTime}Z`) - offsetOf(phone) * HOUR_MS : Date.parse(sendAt ?? 0);
        expect(dueAt).toBeLessThanOrEqual(stack.store.clock.now());
      }
    }
  }
  async function wait(ms: number) {
    await rest(head);
    expectNothingEarly();
    await pass(head, ms);
  }
  const readStory = async () => Promise.all((await stack.status(head)).story.map(({ id }) => stack.status(id)));

  for (const { verb, ms, time: newTime, ...fields } of steps) {
    if (verb === 'wait') {
      await wait(ms);
      continue;
    }
    const story = await readStory();
    const offer = verb === 'undo' ? 'cancel' : verb;
    const target = story.findLast((one) => one.actions.includes(offer) && (verb !== 'undo' || one.undoUntil));
    if (!target) continue;
    if (offer === 'cancel') {
      const { story: members } = await act(target.id, 'cancel');
      const isUndone = Boolean(target.origin) && members.find(({ id }) => id === target.id).undone;
      if (verb === 'undo') expect(isUndone).toBe(true);
      if (isUndone) undone.add(target.id);
      else deeds.push({ verb: 'cancel' });
      continue;
    }
    const body = {
      correct: () => ({ ...fields, message: text(target) }),
      edit: () => ({ message: text(target) }),
      winner: () => ({ ...fields, variant: 'B', message: plainText() }),
      resend: () => fields,
      reschedule: () => timing(newTime) ?? { sendAt: null },
    }[verb]?.();
    const reply = await call(target.id, verb === 'reschedule' ? 'edit' : verb, body);
    // The broadcast may have started or ended since its status was read.
    if (reply.status === 409) continue;
    expect(reply.status, JSON.stringify(reply.body)).toBeLessThan(300);
    if (verb === 'reschedule') asked.get(target.id).timing = timing(newTime);
    if (asked.has(reply.body.id)) continue;
    const deed = {
      id: reply.body.id,
      verb,
      to: fields.to,
      version: body.message && versions,
      timing: asked.get(target.id).timing,
    };
    asked.set(deed.id, deed);
    deeds.push(deed);
  }

  for (const { id, actions } of await readStory()) if (actions.includes('resume')) await call(id, 'resume');
  for (const hours of [2, 3, 5]) await wait(hours * HOUR_MS);
  // A local-time broadcast still shows as waiting between its last push and its end.
  await expect.poll(async () => (await readStory()).filter(({ finishedAt }) => !finishedAt)).toEqual([]);
  const story = await readStory();

  const standing = deeds.filter(({ id }) => !undone.has(id));
  const lastForAll = standing.findLastIndex(({ to }) => to === 'everyone');
  const isOwedToAll = !standing.slice(lastForAll + 1).some(({ verb, to }) => verb === 'cancel' || to === 'received');
  for (const phone of range(0, PHONES)) {
    const got = arrivals(phone);
    const [ids, shown] = [
      got.map(({ body }) => body.salvo.broadcast),
      got.map(({ body }) => Number(body.aps.alert.body)),
    ];
    expect(shown, 'no older text over a newer one').toEqual(shown.toSorted((first, second) => first - second));
    expect(
      got.filter(({ headers }) => headers['apns-collapse-id'] !== head),
      'one place in the tray',
    ).toEqual([]);
    expect(ids, 'no broadcast twice').toEqual([...new Set(ids)]);
    expect(
      ids.slice(1).filter((id) => !['correct', 'resend'].includes(asked.get(id).verb)),
      'one push for a story',
    ).toEqual([]);
    expect(
      ids.filter((id) => undone.has(id)),
      'nothing that was undone',
    ).toEqual([]);
    const isInAudience = story[0].winner || (await crowd.trace(head, phone)).outcome !== 'unmatched';
    if (isOwedToAll && isInAudience)
      expect(shown.at(-1), 'nobody dropped').toBeGreaterThanOrEqual(standing[lastForAll]?.version ?? 1);
  }
}

test('whatever an editor does, each phone ends up with the newest text that was meant for it', async () => {
  await fc.assert(fc.asyncProperty(run, play), { numRuns: Number(process.env.RUNS ?? 20), endOnFailure: true });
});
