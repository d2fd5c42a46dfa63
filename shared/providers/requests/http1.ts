// Requests to the providers that may speak only HTTP/1.1: Web Push and Huawei.
import type { Agent } from 'undici';
import type { Outcome } from '../provider.ts';
import { connectionProblem } from './obstacles.ts';
import { proxiedAgent } from './proxy.ts';
import { MAX_REPLY_BYTES, type Reply } from './reply.ts';

const TIMEOUT_MS = 10_000;

/** No connection could be made, so nothing was sent. The message says in plain words what to check. */
export class Unreachable extends Error {}

/** Keeps connections alive and follows no redirects. undici is loaded by the first request. */
export class Http1Client {
  private readonly name: string;
  private readonly maxReplyBytes: number;
  private agent: Promise<Agent> | undefined;

  constructor(name: string, maxReplyBytes = MAX_REPLY_BYTES) {
    this.name = name;
    this.maxReplyBytes = maxReplyBytes;
  }

  async post(url: URL, headers: Record<string, string>, body: string | Buffer): Promise<Reply> {
    this.agent ??= this.openAgent();
    const agent = await this.agent;
    const path = url.pathname + url.search;
    const response = await agent.request({ origin: url.origin, path, method: 'POST', headers, body });
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response.body) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > this.maxReplyBytes) break;
    }
    return { status: response.statusCode, headers: response.headers, body: Buffer.concat(chunks).toString() };
  }

  /** Every open request fails. */
  async close(): Promise<void> {
    await (await this.agent)?.destroy();
  }

  private openAgent(): Promise<Agent> {
    return proxiedAgent(
      { headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS },
      (error, origin) => new Unreachable(connectionProblem({ name: this.name, origin }, error)),
    );
  }
}

/** The outcome of a request that failed after its connection was made. */
export function lostOutcome(error: unknown): Outcome {
  const timedOut = /TIMEOUT/.test(String((error as NodeJS.ErrnoException).code));
  return { kind: 'lost', reason: timedOut ? 'Timeout' : 'ConnectionLost' };
}
