// Updates one live event, one request at a time. Each update has a higher `score`, and is sent only once.
import type { Answer, Caller } from './caller.ts';
import { TOPICS } from './changes.ts';

export interface Update {
  score: number;
  /** The event as it was read just before. */
  before: { score: number; sequence: number };
  startedAt: number;
  endedAt: number;
  answer: Answer;
}

/** In each update's state, by which its script can be told. */
export const SCORE_MARKER = 'liveScore';

export class ScoreFeed {
  readonly updates: Update[] = [];
  id = '';
  channelId = '';
  private isBusy = false;
  private readonly caller: Caller;

  constructor(caller: Caller) {
    this.caller = caller;
  }

  async start() {
    const card = { attributesType: 'Match', attributes: { teams: 'Leeds v York' }, state: { [SCORE_MARKER]: 0 } };
    const audience = {
      topics: [TOPICS[0]],
      tags: { phone: Array.from({ length: 40 }, (_unused, index) => `h${index}-p1`) },
    };
    const body = { audience, ...card, alert: { title: 'Kick-off', body: 'It has begun.' } };
    const answer = await this.caller.insist({ method: 'POST', path: 'live', body, idempotencyKey: 'match' });
    ({ id: this.id, channelId: this.channelId } = answer.body);
  }

  /** `justBefore` runs between the read and the update. */
  async update(namesSequence: boolean, justBefore = () => {}) {
    if (this.isBusy) return;
    this.isBusy = true;
    const [path, score, startedAt] = [`live/${this.id}`, this.updates.length + 1, Date.now()];
    const { state, sequence } = await this.caller.read(path);
    const body = { state: { [SCORE_MARKER]: score }, ...(namesSequence && { sequence }) };
    justBefore();
    const answer = await this.caller.once({ method: 'PATCH', path, body, allows: [409] });
    this.updates.push({
      score,
      before: { score: state[SCORE_MARKER], sequence },
      startedAt,
      endedAt: Date.now(),
      answer,
    });
    this.isBusy = false;
  }
}
