// Fires broadcasts and personal pushes, cancels and pauses them, and keeps what each answer promised.
import type { Caller } from './caller.ts';
import type { Household, Row } from './household.ts';

export interface Send {
  /** Its own, so that its pushes can be told from all others. */
  title: string;
  path: 'broadcasts' | 'pushes';
  body: object;
  hasKey: boolean;
  /** Whether it is meant for a row of that household. */
  isFor(row: Row, household: Household): boolean;
  startedAt: number;
  id?: string;
  isConfirmed?: boolean;
  /** `confirmedAt` is there if Salvo promised to stop, and `state` is what it answered then. */
  stop?: { verb: 'cancel' | 'pause'; confirmedAt?: number; state?: string; resumedAt?: number };
}

/** A personal push goes to one of these. */
export type Recipient = { userId: string } | { token: string };

export class Senders {
  readonly sends: Send[] = [];
  private readonly caller: Caller;

  constructor(caller: Caller) {
    this.caller = caller;
  }

  private add(send: (title: string) => Pick<Send, 'path' | 'body' | 'hasKey' | 'isFor'>): Send {
    const title = `Send ${this.sends.length}.`;
    this.sends.push({ title, startedAt: Date.now(), ...send(title) });
    return this.sends.at(-1);
  }

  /** To everyone, or to those who follow `topic`. It is not yet fired. */
  broadcast({ topic = '', hasKey = true, ...fields }: { topic?: string; hasKey?: boolean; [field: string]: unknown }) {
    return this.add((title) => ({
      path: 'broadcasts',
      body: { audience: topic ? { topics: [topic] } : 'all', message: { title }, ...fields },
      hasKey,
      isFor: (row) => !topic || row.topics.includes(topic),
    }));
  }

  personal(recipients: Map<Household, Recipient>, hasKey = true) {
    return this.add((title) => ({
      path: 'pushes',
      body: { pushes: [...recipients.values()].map((recipient) => ({ ...recipient, message: { title } })) },
      hasKey,
      isFor(row, household) {
        const recipient = recipients.get(household);
        return !!recipient && Object.entries(recipient).every(([field, value]) => row[field] === value);
      },
    }));
  }

  /** Without a key, it is never repeated. */
  async fire(send: Send, givesUp = false) {
    const call = { method: 'POST', path: send.path, body: send.body, idempotencyKey: send.hasKey ? send.title : '' };
    const { isConfirmed, body } = await this.caller[send.hasKey && !givesUp ? 'insist' : 'once'](call);
    send.id = body.id ?? send.id;
    send.isConfirmed ||= isConfirmed;
    return send;
  }

  async stop(send: Send, verb: 'cancel' | 'pause', givesUp = false) {
    send.stop = { verb };
    const call = { method: 'POST', path: `${send.path}/${send.id}/${verb}`, allows: [409] };
    const { isConfirmed, body } = await this.caller[givesUp ? 'once' : 'insist'](call);
    if (isConfirmed) send.stop = { verb, confirmedAt: Date.now(), state: body.state };
  }

  async resume(send: Send) {
    send.stop.resumedAt = Date.now();
    await this.caller.insist({ method: 'POST', path: `${send.path}/${send.id}/resume`, allows: [404, 409] });
  }
}
