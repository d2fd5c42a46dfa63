// What keeps a provider from sending at all: the words for it, and the wait before the next try.
import type { SecureContext } from 'node:tls';
import { errorText } from '../../domain/common/errors.ts';
import { ProxyFault } from './proxy.ts';

const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 5000;

const ADVICE: [RegExp, string][] = [
  [/ENOTFOUND|EAI_AGAIN/, 'its name does not resolve. Check DNS and the endpoint'],
  [/ECONNREFUSED/, 'the connection was refused. Check the endpoint and the firewall'],
  [/TIMEDOUT|TIMEOUT|UNREACH/, 'it does not answer. Check the network and the firewall, or set HTTPS_PROXY'],
  [/ALERT.*(CERTIFICATE|UNKNOWN_CA|HANDSHAKE)|BadCertificate/, 'it rejects the client certificate. Check or renew it'],
  [/ALTNAME/, 'its certificate is for another name. Check the endpoint'],
  [/CERT_HAS_EXPIRED|CERT_NOT_YET_VALID/, "its certificate is out of date. Check this machine's clock"],
  [
    /SELF_SIGNED|UNABLE_TO_(VERIFY|GET)|CERT_/,
    'its certificate is not trusted. For a private authority, set NODE_EXTRA_CA_CERTS to its PEM file',
  ],
  [/NO_APPLICATION_PROTOCOL|ERR_HTTP2_ERROR/, 'it does not speak HTTP/2. Check the endpoint and any proxy'],
];

export interface Server {
  /** For messages, such as `APNs`. */
  name: string;
  origin: string;
  /** Holds the client certificate, if there is one. */
  secureContext?: SecureContext;
}

/** Says in plain words why a connection failed, and what to check. */
export function connectionProblem({ name, origin, secureContext }: Server, error: unknown): string {
  if (error instanceof ProxyFault) return `Cannot reach ${name} at ${origin}: ${error.message}.`;
  const cause = String((error as NodeJS.ErrnoException).code ?? errorText(error));
  // Some servers refuse a client certificate by hanging up.
  const broke = `the connection broke. Check ${secureContext ? 'the client certificate, ' : ''}the endpoint and any proxy`;
  const advice = ADVICE.find(([pattern]) => pattern.test(cause))?.[1] ?? broke;
  return `Cannot reach ${name} at ${origin}: ${advice} (${cause}).`;
}

export type Blocked = (problem: string | undefined) => void;

/** Joins a provider's two possible obstacles into one report, made only when it changes. */
export function obstacles(report: Blocked): { credential: Blocked; connection: Blocked } {
  const problems: (string | undefined)[] = [];
  const source =
    (index: number): Blocked =>
    (problem) => {
      const before = problems.find(Boolean);
      problems[index] = problem;
      if (problems.find(Boolean) !== before) report(problems.find(Boolean));
    };
  return { credential: source(0), connection: source(1) };
}

/** A wait that doubles with each failure in a row. Failures during a wait count as the same one. */
export class Backoff {
  failures = 0;
  private timer: NodeJS.Timeout | undefined;
  private readonly firstMs: number;
  private readonly longestMs: number;

  constructor(firstMs = FIRST_WAIT_MS, longestMs = LONGEST_WAIT_MS) {
    this.firstMs = firstMs;
    this.longestMs = longestMs;
  }

  get waiting(): boolean {
    return this.timer !== undefined;
  }

  fail(retry: () => void): void {
    if (this.timer) return;
    const waitMs = Math.min(this.firstMs * 2 ** this.failures++, this.longestMs) * (0.75 + Math.random() / 4);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      retry();
    }, waitMs);
  }

  cancel(): void {
    clearTimeout(this.timer);
  }
}
