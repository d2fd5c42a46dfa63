import type { IncomingHttpHeaders } from 'node:http';
import type { Outcome } from '../provider.ts';

/** No more of an error's body is kept. */
export const MAX_REPLY_BYTES = 16_384;
export const RETRY_AFTER_MS = 1000;
const MAX_RETRY_AFTER_MS = 3_600_000;

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
}

/** What a reply means. `refresh` never leaves a provider: its credential turns it into `unsent` or `setup`. */
export type ReplyMeaning = Outcome | { kind: 'refresh'; reason: string; problem: string };

/** The object in a JSON text, or an empty one: a proxy may answer with HTML. */
export function fieldsOf<Fields>(json: string): Partial<Fields> {
  try {
    return Object(JSON.parse(json));
  } catch {
    return {};
  }
}

/** The wait that `retry-after` asks for, in seconds or as a date. */
export function retryAfterMs({ headers }: Reply, defaultMs = RETRY_AFTER_MS): number {
  const value = String(headers['retry-after']);
  const ms = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(ms) ? defaultMs : Math.min(Math.max(ms, 0), MAX_RETRY_AFTER_MS);
}

/** For a reply that the provider does not document, which may come from a proxy. It never blames a token. */
export function undocumented(provider: string, reply: Reply, reason = `Http${reply.status}`): Outcome {
  const { status } = reply;
  if (status >= 500 || status === 429 || status === 408) return { kind: 'retry', reason, afterMs: retryAfterMs(reply) };
  if (status === 400 || status === 413) {
    return { kind: 'refused', reason, problem: `${provider} refuses this message (${reason}).` };
  }
  const problem = `${provider} answered ${status} (${reason}). Check the credentials, the endpoint and any proxy.`;
  return { kind: 'setup', reason, problem };
}

/** A reason is counted under its name, so only a short word will do. */
export function reasonIn(field: unknown): string | undefined {
  return typeof field === 'string' && /^\w{1,64}$/.test(field) ? field : undefined;
}
