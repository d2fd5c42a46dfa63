// Holds a live event's answers against each other, and against what phones were sent.
import { poll } from '../clients/pace.ts';
import { clockTime } from '../clients/readers.ts';
import { SCORE_MARKER, type Update } from '../clients/score-feed.ts';
import type { Drill } from '../drill.ts';
import { mayBeLost } from './doubt.ts';

const ARRIVING_MS = 30_000;

/** What went to the APNs channel and to Android phones. */
function readCards({ simulator }: Drill) {
  return simulator.arrivals().flatMap(({ token, body }) => {
    const { salvo, aps, message } = body as { salvo?; aps?; message? };
    const { live } = salvo ?? JSON.parse(message.data.salvo);
    return live ? { token, sequence: live.sequence, score: (live.state ?? aps['content-state'])[SCORE_MARKER] } : [];
  });
}

function checkAnswers({ feed, verdict, failovers }: Drill) {
  let [confirmed, answered]: (Update | undefined)[] = [];
  for (const update of feed.updates) {
    const { score, before, answer, startedAt, endedAt } = update;
    const { sequence } = answer.body;
    const describe = () =>
      `At ${clockTime(startedAt)}, score ${score} on ${JSON.stringify(before)} got ${answer.status} with sequence ${sequence}. ` +
      `Score ${confirmed?.score} was confirmed, and the last sequence was ${answered?.answer.body.sequence}`;
    verdict.check('liveOnce', before.score >= (confirmed?.score ?? 0), describe);
    // After a failover the sequence may jump, and what was read just before may be gone.
    const isCalm = !mayBeLost(failovers, confirmed?.startedAt ?? 0, endedAt);
    if (isCalm && !answer.isInDoubt) verdict.check('liveOnce', sequence === before.sequence + 1, describe);
    if (answer.status !== 200) continue;
    verdict.check('liveOrder', sequence > (answered?.answer.body.sequence ?? 0), describe);
    answered = update;
    if (answer.isConfirmed) confirmed = update;
  }
}

export async function checkLive(drill: Drill) {
  const { feed, verdict } = drill;
  await poll(
    ARRIVING_MS,
    () => feed.update(false),
    () => feed.updates.at(-1).answer.isConfirmed,
  );
  checkAnswers(drill);

  const { score } = feed.updates.at(-1);
  const isOnChannel = (card) => card.token === feed.channelId && card.score === score;
  const cards = await poll(
    ARRIVING_MS,
    async () => readCards(drill),
    (all) => all.some(isOnChannel),
  );
  const last = cards.find(isOnChannel);
  verdict.check('liveOnce', last, () => `The last score, ${score}, never reached the channel`);
  // A phone drops a card whose sequence is not above all that it has seen.
  const scores = new Map<number, Set<number>>();
  for (const card of cards) scores.set(card.sequence, (scores.get(card.sequence) ?? new Set<number>()).add(card.score));
  for (const [sequence, sent] of scores) {
    const isRight = sent.size === 1 && (sent.has(score) || !last || sequence < last.sequence);
    verdict.check(
      'liveOrder',
      isRight,
      () => `Sequence ${sequence} had the scores ${[...sent]}; the last was ${last?.sequence}`,
    );
  }
}
