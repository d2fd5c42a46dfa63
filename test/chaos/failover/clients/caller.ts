// Calls the API as the manual tells a client to.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dice } from '../../dice.ts';
import { ADMIN_KEY } from '../../fleet.ts';
import type { Verdict } from '../verdict.ts';

/** The time-out of Salvo's own client. */
const ANSWER_MS = 30_000;
const REPEATING_MS = 90_000;
const NO_ANSWER = 0;

export interface Call {
  method: string;
  /** Without a leading slash, it is under the app `news`. */
  path: string;
  body?: object;
  key?: string;
  idempotencyKey?: string;
  /** The refusals that may be right. */
  allows?: number[];
}

export interface Answer {
  status: number;
  // biome-ignore lint/suspicious/noExplicitAny: The build under test may have other shapes than this one.
  body: any;
  /** A success that must outlast a failover. */
  isConfirmed: boolean;
  /** The request may have taken effect, and the effect may be lost. */
  isInDoubt: boolean;
  retryAfterMs: number;
}

const UNANSWERED: Answer = { status: NO_ANSWER, body: {}, isConfirmed: false, isInDoubt: true, retryAfterMs: 0 };

export class Caller {
  /** Of the APIs, which take turns at random. */
  urls: string[] = [];
  /** While this is on, one reply in ten never reaches the client. */
  losesReplies = false;
  readonly counts = { requests: 0, unconfirmed: 0, lostReplies: 0, slowestMs: 0 };
  private readonly verdict: Verdict;
  private readonly dice: Dice;

  constructor(verdict: Verdict, dice: Dice) {
    this.verdict = verdict;
    this.dice = dice;
  }

  private async exchange({ method, path, body, key = ADMIN_KEY, idempotencyKey }: Call) {
    const reply = await fetch(this.dice.pick(this.urls) + (path.startsWith('/') ? path : `/v1/apps/news/${path}`), {
      method,
      headers: {
        authorization: `Bearer ${key}`,
        ...(idempotencyKey && { 'idempotency-key': idempotencyKey }),
        ...(body && { 'content-type': 'application/json' }),
      },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(ANSWER_MS),
    });
    return { status: reply.status, headers: reply.headers, text: await reply.text() };
  }

  async once(call: Call): Promise<Answer> {
    const { counts, verdict } = this;
    const startedAt = Date.now();
    const reply = await this.exchange(call).catch((error: Error) => error);
    counts.requests++;
    counts.slowestMs = Math.max(counts.slowestMs, Date.now() - startedAt);
    verdict.check('answered', !(reply instanceof Error), () => `${call.method} ${call.path}: ${reply}`);
    if (reply instanceof Error) return UNANSWERED;

    const { status, headers, text } = reply;
    const isAllowed = status < 300 || status === 503 || call.allows?.includes(status);
    verdict.check('documented', isAllowed, () => `${call.method} ${call.path}: ${text}`);
    if (this.losesReplies && this.dice.oneIn(10)) {
      counts.lostReplies++;
      return UNANSWERED;
    }
    const isInDoubt = status >= 500 || headers.get('salvo-confirmed') === 'false';
    if (isInDoubt) counts.unconfirmed++;
    return {
      status,
      body: JSON.parse(text || '{}'),
      isConfirmed: status < 300 && !isInDoubt,
      isInDoubt,
      retryAfterMs: Number(headers.get('retry-after') ?? 1) * 1000,
    };
  }

  /** Repeats the call while it is in doubt. */
  async insist(call: Call, limitMs = REPEATING_MS) {
    const deadline = Date.now() + limitMs;
    let [answer, tries] = [await this.once(call), 1];
    for (; answer.isInDoubt && Date.now() < deadline; tries++) {
      await sleep(answer.retryAfterMs);
      answer = await this.once(call);
    }
    const describe = () => `${call.method} ${call.path} was still in doubt after ${tries} tries: ${answer.body.detail}`;
    if (tries > 1) this.verdict.check('answered', !answer.isInDoubt, describe);
    return answer;
  }

  /** The body, or nothing for a 404. */
  async read(path: string) {
    const { status, body } = await this.insist({ method: 'GET', path, allows: [404] });
    return status === 200 ? body : undefined;
  }

  /** Every item of a list that comes in pages. */
  async readAll(path: string, field: string, limit = 100) {
    const items = [];
    for (let cursor = ''; ; ) {
      const page = await this.read(`${path}?limit=${limit}${cursor}`);
      items.push(...page[field]);
      if (!page.next) return items;
      cursor = `&cursor=${encodeURIComponent(page.next)}`;
    }
  }
}
