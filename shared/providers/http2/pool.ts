import type { OutgoingHttpHeaders } from 'node:http2';
import { performance } from 'node:perf_hooks';
import type { Outcome, ProviderEvents } from '../provider.ts';
import { Backoff, connectionProblem, type Server } from '../requests/obstacles.ts';
import type { Reply } from '../requests/reply.ts';
import { Connection, type ConnectionEvents, SWEEP_MS } from './connection.ts';
import { idleClockMs, Window } from './window.ts';

const MAX_CONNECTIONS = 32;
/**
 * Node writes nothing until the turn ends. A whole window sent in one turn would leave together and be answered
 * together, so that the process and the network took turns to wait.
 */
const SENDS_PER_TURN = 200;
/** Apple asks that a connection be kept for hours, and takes frequent new ones for an attack. */
export const IDLE_MS = 12 * 3_600_000;
/** The first and the longest wait before a new connection, while each one is spoiled by its answers. */
const SPOILED_WAITS_MS = [500, 30_000];
/** A connection that opens but ends before any answer may be bad luck. So many in a row are a problem. */
const FRUITLESS_CONNECTIONS = 3;

const NO_CONNECTION: Outcome = { kind: 'unsent', reason: 'NoConnection' };

const SPOILED = Symbol('spoiled');

export interface PoolEvents<Ticket> extends ProviderEvents<Ticket> {
  blocked(problem: string | undefined, fault?: unknown): void;
}

/** Reads the replies to the requests of one notification. */
export interface Judge {
  accepted(): Outcome;
  /** `spoil` has the connection replaced. */
  rejected(reply: Reply, spoil: () => void): Outcome;
}

interface Push<Ticket> {
  ticket: Ticket;
  judge: Judge;
}

/** The connections to one server, and the window of requests that they share. */
export class Pool<Ticket> {
  private readonly server: Server;
  private readonly events: PoolEvents<Ticket>;
  private readonly window = new Window();
  private readonly backoff = new Backoff();
  private readonly spoiledBackoff = new Backoff(...SPOILED_WAITS_MS);
  /** Every open connection, with its count of requests when a sweep last saw that count change. */
  private readonly all = new Map<Connection<Push<Ticket>>, { sent: number; atMs: number }>();
  /** Those that take requests. The first is filled first, so that spare ones fall idle and close. */
  private live: Connection<Push<Ticket>>[] = [];
  private current: Connection<Push<Ticket>> | undefined;
  private stranded: Ticket[] = [];
  private sentThisTurn = 0;
  private inFlight = 0;
  private peakInFlight = 0;
  /** One request at a time is timed. */
  private sample: { push: Push<Ticket>; atMs: number; idleMs: number } | undefined;
  private timer: NodeJS.Timeout | undefined;
  private sweeping = false;
  private closed = false;

  private readonly connectionEvents: ConnectionEvents<Push<Ticket>> = {
    accepted: (push) => {
      this.spoiledBackoff.failures = 0;
      this.answer(push, push.judge.accepted());
    },
    rejected: (push, reply, connection) =>
      this.answer(
        push,
        push.judge.rejected(reply, () => connection.retire(SPOILED)),
      ),
    unanswered: (push, outcome) => this.settle(push, outcome),
    limit: () => {
      this.events.blocked(undefined);
      this.events.room();
    },
    retired: (connection, fault) => this.replace(connection, fault),
    closed: (connection) => this.all.delete(connection),
  };

  constructor(server: Server, events: PoolEvents<Ticket>) {
    this.server = server;
    this.events = events;
  }

  /** Whether a connection is open or on its way. */
  get connecting(): boolean {
    return this.live.length > 0;
  }

  room(): number {
    if (this.closed) return 0;
    let free = 0;
    let limit = 0;
    let stalled = 0;
    for (const connection of this.live) {
      connection.checkFlow();
      free += connection.room;
      if (connection.stalled) stalled++;
      if (connection.settled) limit = Math.max(limit, connection.limit);
    }
    // Each connection has its own stream limit and its own flow-control window.
    const wanted = limit ? Math.min(Math.max(Math.ceil(this.window.size / limit), stalled + 1), MAX_CONNECTIONS) : 1;
    while (this.live.length < wanted && !this.backoff.waiting && !this.spoiledBackoff.waiting) this.connect();
    this.current = undefined;
    return Math.max(0, Math.min(free, this.window.size - this.inFlight, SENDS_PER_TURN));
  }

  flush(): void {
    if (this.sentThisTurn >= SENDS_PER_TURN) this.events.room();
    this.sentThisTurn = 0;
  }

  send(headers: OutgoingHttpHeaders, body: Buffer, ticket: Ticket, judge: Judge): void {
    if (!this.current?.room) this.current = this.live.find(hasRoom);
    if (!this.current) {
      if (this.stranded.push(ticket) === 1) setImmediate(() => this.returnStranded());
      return;
    }
    const push = { ticket, judge };
    this.current.send(headers, body, push);
    this.sentThisTurn++;
    if (++this.inFlight > this.peakInFlight) this.peakInFlight = this.inFlight;
    this.sample ??= { push, atMs: performance.now(), idleMs: idleClockMs() };
    if (!this.sweeping) this.schedule(true);
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
    this.backoff.cancel();
    this.spoiledBackoff.cancel();
    for (const connection of this.all.keys()) connection.destroy();
    this.returnStranded();
  }

  private returnStranded(): void {
    for (const ticket of this.stranded.splice(0)) this.events.outcome(ticket, NO_CONNECTION);
  }

  private connect(): void {
    const connection = new Connection(this.server, this.connectionEvents);
    this.live.push(connection);
    this.all.set(connection, { sent: 0, atMs: Date.now() });
    if (!this.sweeping) this.schedule(true);
  }

  private replace(connection: Connection<Push<Ticket>>, fault: unknown): void {
    this.live = this.live.filter((other) => other !== connection);
    if (!fault) return;
    if (fault === SPOILED && !connection.accepted) {
      this.spoiledBackoff.fail(() => this.events.room());
      return;
    }
    // Requests that a GOAWAY lets finish will be answered yet, and the first answer ends the run of failures.
    if (connection.answered > 0) {
      this.events.room();
      return;
    }
    this.backoff.fail(() => this.events.room());
    const hopeless = connection.limit === 0 || this.backoff.failures >= FRUITLESS_CONNECTIONS;
    if (hopeless && !this.live.some((other) => other.limit > 0)) {
      this.events.blocked(connectionProblem(this.server, fault), fault);
    }
  }

  private answer(push: Push<Ticket>, outcome: Outcome): void {
    if (push === this.sample?.push) {
      const elapsedMs = performance.now() - this.sample.atMs;
      this.window.observe(elapsedMs, idleClockMs() - this.sample.idleMs, this.peakInFlight);
      this.peakInFlight = this.inFlight;
      this.backoff.failures = 0;
      this.events.latency(elapsedMs);
    }
    this.settle(push, outcome);
  }

  private settle(push: Push<Ticket>, outcome: Outcome): void {
    if (push === this.sample?.push) this.sample = undefined;
    this.inFlight--;
    this.events.outcome(push.ticket, outcome);
  }

  /** Sweeps while anything is awaited. Otherwise the only timer is the one that closes idle connections. */
  private schedule(sweeping: boolean): void {
    clearTimeout(this.timer);
    this.sweeping = sweeping;
    if (this.all.size > 0) this.timer = setTimeout(() => this.sweep(), sweeping ? SWEEP_MS : IDLE_MS).unref();
  }

  private sweep(): void {
    const nowMs = Date.now();
    for (const [connection, use] of this.all) {
      connection.sweep();
      if (connection.sent !== use.sent) Object.assign(use, { sent: connection.sent, atMs: nowMs });
      else if (nowMs - use.atMs >= IDLE_MS - SWEEP_MS) connection.retire();
    }
    this.schedule(this.inFlight > 0 || this.live.some((connection) => connection.limit === 0));
  }
}

function hasRoom(connection: { room: number }): boolean {
  return connection.room > 0;
}
