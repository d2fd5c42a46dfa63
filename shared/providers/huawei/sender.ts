import { templateOf } from '../payloads/template.ts';
import type { Notification, Outcome, Provider, ProviderEvents } from '../provider.ts';
import { Credential } from '../requests/credential.ts';
import { lostOutcome, Unreachable } from '../requests/http1.ts';
import { Backoff, obstacles } from '../requests/obstacles.ts';
import type { HuaweiApi } from './api.ts';
import { HUAWEI_RULES, huaweiBody, huaweiMessage } from './payload.ts';
import { huaweiMeanings } from './replies.ts';

const TOKENS_PER_REQUEST = 1000;
const WINDOW_TOKENS = 2000;
/** Personal pushes take a request, and so a connection, each. */
const MAX_REQUESTS = 200;
const UNREACHABLE: Outcome = { kind: 'unsent', reason: 'NoConnection' };

interface Group<Ticket> {
  tokens: string[];
  tickets: Ticket[];
}

export function openHuaweiSender<Ticket>(api: HuaweiApi, events: ProviderEvents<Ticket>): Provider<Ticket> {
  const blocked = obstacles((problem) => events.blocked(problem));
  const room = (): void => events.room();
  const credential = new Credential(() => api.grant(), room, blocked.credential);
  const backoff = new Backoff();
  const filling = new Map<string, Group<Ticket>>();
  /** Full or flushed, and waiting for one of the open requests to end. */
  const waiting: [string, Group<Ticket>][] = [];
  const open = new Set<Promise<void>>();
  let openTokens = 0;
  let closed = false;

  async function request(message: string, tokens: string[]): Promise<(token: string) => Outcome> {
    if (closed) return () => UNREACHABLE;
    const { bearer } = credential;
    const startMs = performance.now();
    try {
      const meaningFor = huaweiMeanings(await api.send(bearer.headers, huaweiBody(JSON.parse(message), tokens)));
      events.latency(performance.now() - startMs);
      backoff.failures = 0;
      blocked.connection(undefined);
      return (token) => {
        const meaning = meaningFor(token);
        if (meaning.kind === 'sent') bearer.standing = 'accepted';
        return credential.settle(meaning, bearer);
      };
    } catch (error) {
      const outcome = error instanceof Unreachable ? UNREACHABLE : lostOutcome(error);
      if (error instanceof Unreachable && !closed) {
        blocked.connection(error.message);
        backoff.fail(room);
      }
      return () => outcome;
    }
  }

  function startWaiting(): void {
    for (const [message, { tokens, tickets }] of waiting.splice(0, MAX_REQUESTS - open.size)) {
      const done = request(message, tokens).then((outcomeOf) => {
        open.delete(done);
        openTokens -= tokens.length;
        for (const [index, token] of tokens.entries()) events.outcome(tickets[index] as Ticket, outcomeOf(token));
        startWaiting();
      });
      open.add(done);
    }
  }

  function flush(): void {
    waiting.push(...filling);
    filling.clear();
    startWaiting();
  }

  return {
    room() {
      const ready = credential.ready() && !closed && !backoff.waiting && open.size < MAX_REQUESTS;
      return ready ? Math.max(0, WINDOW_TOKENS - openTokens) : 0;
    },
    prepare(notification) {
      const build = (one: Notification): string => JSON.stringify(huaweiMessage(one, api.settings));
      const common = build(notification);
      const template = templateOf(notification, HUAWEI_RULES, build);
      return (token, ticket, reader) => {
        // Readers whose placeholders come out the same share a request.
        const message = template?.(reader) ?? common;
        const group = filling.get(message) ?? { tokens: [], tickets: [] };
        filling.set(message, group);
        openTokens++;
        group.tickets.push(ticket);
        if (group.tokens.push(token) < TOKENS_PER_REQUEST) return;
        filling.delete(message);
        waiting.push([message, group]);
      };
    },
    flush,
    async close() {
      closed = true;
      credential.close();
      backoff.cancel();
      flush();
      await api.close();
      while (open.size > 0) await Promise.all(open);
    },
  };
}
