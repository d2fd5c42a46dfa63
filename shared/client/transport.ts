// One request: its credentials, time-out and retries.
import { ApiError, badResponse, errorOf } from './error.ts';

/** What to do while Redis's replicas have not confirmed a change. A call's own options come before the client's. */
export interface ConfirmOptions {
  /** How long to repeat a change that is made but not yet safe, whatever `retries` says. Default: 90 seconds. */
  repeatForMs?: number;
  /** Called with true when such repeats begin, and with false when they have ended either way. */
  onRepeating?: (isRepeating: boolean) => void;
  /** Called when a change has taken effect but stays unconfirmed: it is a send, say, or its repeats have failed. */
  onUnconfirmed?: () => void;
}

export interface ClientOptions extends ConfirmOptions {
  /** Where Salvo listens, such as `https://push.example.com`. */
  url: string;
  /** An API key. Leave it out in a page that Salvo serves, and call `signIn` or `session`. */
  key?: string;
  /** For each try. Default: 30 seconds. */
  timeoutMs?: number;
  /** Further tries of a request that is safe to repeat. Default: 4. */
  retries?: number;
  /** Called on each 401, so that a page can go back to its sign-in form. */
  onUnauthorized?: (error: ApiError) => void;
  fetch?: typeof fetch;
}

export interface CallOptions extends ConfirmOptions {
  signal?: AbortSignal;
  /** 0 for none. */
  timeoutMs?: number;
  retries?: number;
}

export interface Call extends CallOptions {
  method: 'GET' | 'PUT' | 'POST' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | string[] | number | boolean | undefined>;
  headers?: Record<string, string>;
  json?: unknown;
  /** A Blob or a stream, sent as it is, once, and with no time-out unless one is given. */
  body?: RequestInit['body'];
  /** Sees the answer to each try. */
  onHeaders?: (headers: Headers) => void;
}

/** Makes a call whose reply is JSON, to a path that is relative to some other. */
export type JsonCall = <Reply>(method: Call['method'], path: string, rest?: Partial<Call>) => Promise<Reply>;

const DEFAULT_TIMEOUT_MS = 30_000;
const DEFAULT_RETRIES = 4;
/** Salvo stops waiting for a silent replica after a minute. */
const DEFAULT_REPEAT_FOR_MS = 90_000;
const MAX_BACK_OFF_MS = 5000;
/** A longer Retry-After is the caller's to decide on. */
const MAX_WAIT_MS = 15_000;

/** Waits before try number `tries + 1`. Resolves early on an abort, which the next try then reports. */
export function backOff(tries: number, retryAfterMs = 0, signal?: AbortSignal): Promise<void> {
  const waitMs = retryAfterMs + Math.min(200 * 2 ** tries, MAX_BACK_OFF_MS) * (0.5 + Math.random() / 2);
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : waitMs);
    signal?.addEventListener('abort', wake);
  });
}

async function readJson(response: Response): Promise<unknown> {
  if (response.status === 204) return undefined;
  const text = await response.text();
  try {
    return JSON.parse(text);
  } catch {
    throw badResponse(response);
  }
}

export class Transport {
  /** Goes with the session cookie. */
  csrfToken?: string;
  private readonly options: ClientOptions;
  private readonly base: string;

  constructor(options: ClientOptions) {
    if (!/^https?:\/\/[^/]/.test(options.url)) throw new TypeError('url: write one such as http://127.0.0.1:8080');
    this.options = options;
    this.base = options.url.replace(/\/+$/, '');
  }

  /** The reply's JSON; undefined for a 204. A call that is not safe to repeat must say `retries: 0`. */
  json<Reply>(call: Call): Promise<Reply> {
    return this.retrying(call, readJson) as Promise<Reply>;
  }

  under(prefix: string): JsonCall {
    return (method, path, rest) => this.json({ ...rest, method, path: prefix + path });
  }

  /** A successful response whose body is still to be read. The time-out ends with its headers. */
  stream(call: Call): Promise<Response> {
    return this.retrying(call, async (response) => response);
  }

  urlOf({ path, query = {} }: Pick<Call, 'path' | 'query'>): string {
    const url = new URL(this.base + path);
    for (const [name, values = []] of Object.entries(query)) {
      for (const value of [values].flat()) url.searchParams.append(name, `${value}`);
    }
    return url.href;
  }

  private async retrying<Reply>(call: Call, read: (response: Response) => Promise<Reply>): Promise<Reply> {
    const repeatForMs = call.repeatForMs ?? this.options.repeatForMs ?? DEFAULT_REPEAT_FOR_MS;
    const onRepeating = call.onRepeating ?? this.options.onRepeating;
    const retries = call.body ? 0 : (call.retries ?? this.options.retries ?? DEFAULT_RETRIES);
    let repeatUntil = 0;
    try {
      for (let tries = 0; ; tries++) {
        try {
          return await this.attempt(call, read);
        } catch (error) {
          if (!(error instanceof ApiError)) throw error;
          if (error.status === 401) this.options.onUnauthorized?.(error);
          if (error.code === 'unconfirmed' && !repeatUntil) {
            repeatUntil = performance.now() + repeatForMs;
            onRepeating?.(true);
          }
          // A failover may follow, so the repeats go on through any passing fault.
          const isOver = repeatUntil ? performance.now() >= repeatUntil : tries >= retries;
          if (!error.isPassing || isOver || (error.retryAfterMs ?? 0) > MAX_WAIT_MS) throw error;
          await backOff(tries, error.retryAfterMs, call.signal);
        }
      }
    } catch (error) {
      if (repeatUntil) this.sayUnconfirmed(call);
      throw error;
    } finally {
      if (repeatUntil) onRepeating?.(false);
    }
  }

  private sayUnconfirmed(call: Call): void {
    (call.onUnconfirmed ?? this.options.onUnconfirmed)?.();
  }

  private headersOf(call: Call): Headers {
    const headers = new Headers(call.headers);
    if (this.options.key) headers.set('authorization', `Bearer ${this.options.key}`);
    else if (this.csrfToken) headers.set('x-csrf-token', this.csrfToken);
    if (call.json !== undefined) headers.set('content-type', 'application/json');
    return headers;
  }

  private async attempt<Reply>(call: Call, read: (response: Response) => Promise<Reply>): Promise<Reply> {
    const { fetch: send = fetch, timeoutMs: usualMs = DEFAULT_TIMEOUT_MS } = this.options;
    const timeoutMs = call.timeoutMs ?? (call.body ? 0 : usualMs);
    const late = new AbortController();
    const init = {
      method: call.method,
      headers: this.headersOf(call),
      body: call.body ?? JSON.stringify(call.json),
      signal: call.signal ? AbortSignal.any([call.signal, late.signal]) : late.signal,
      duplex: 'half' as const,
      // A redirect can turn a POST into a GET, and being ready for one makes fetch keep a copy of a streamed body.
      redirect: 'error' as const,
    };
    const timer = timeoutMs ? setTimeout(() => late.abort(), timeoutMs) : undefined;
    try {
      const response = await send(this.urlOf(call), init);
      call.onHeaders?.(response.headers);
      if (!response.ok) throw await errorOf(response);
      if (response.headers.get('salvo-confirmed') === 'false') this.sayUnconfirmed(call);
      return await read(response);
    } catch (cause) {
      call.signal?.throwIfAborted();
      if (cause instanceof ApiError) throw cause;
      if (late.signal.aborted) throw new ApiError(0, 'timeout', `${this.base} did not answer within ${timeoutMs} ms.`);
      const { message } = ((cause as Error).cause ?? cause) as Error;
      throw new ApiError(0, 'network', `Cannot reach Salvo at ${this.base}${message && `: ${message}`}.`, { cause });
    } finally {
      clearTimeout(timer);
    }
  }
}
