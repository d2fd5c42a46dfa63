import type { z } from 'zod';
import type {
  LivePage,
  LiveStatus,
  LiveSummary,
  liveEndSchema,
  liveStartSchema,
  liveUpdateSchema,
} from '../domain/broadcasts/live.ts';
import { type SendOptions, sentOnce } from './idempotency.ts';
import type { CallOptions, JsonCall } from './transport.ts';
import type { PageQuery } from './types.ts';

export type { LivePage, LiveStatus, LiveSummary };
export type LiveStartInput = z.input<typeof liveStartSchema>;
export type LiveUpdateInput = z.input<typeof liveUpdateSchema>;
export type LiveEndInput = z.input<typeof liveEndSchema>;

const event = (id: string, rest = ''): string => `/live/${encodeURIComponent(id)}${rest}`;

/** One app's live events. */
export class LiveClient {
  private readonly call: JsonCall;

  constructor(call: JsonCall) {
    this.call = call;
  }

  start(request: LiveStartInput, options?: SendOptions): Promise<LiveStatus> {
    return this.call('POST', '/live', { ...sentOnce(options), json: request });
  }

  /** Without `sequence` it is not retried, since a retry could put an old state over a newer one. */
  update(id: string, request: LiveUpdateInput, options?: CallOptions): Promise<LiveStatus> {
    const retries = request.sequence === undefined ? 0 : undefined;
    return this.call('PATCH', event(id), { retries, ...options, json: request });
  }

  end(id: string, request: LiveEndInput = {}, options?: CallOptions): Promise<LiveStatus> {
    return this.call('POST', event(id, '/end'), { ...options, json: request });
  }

  status(id: string, options?: CallOptions): Promise<LiveStatus> {
    return this.call('GET', event(id), options);
  }

  /** The part of the status that a device key gets. */
  summary(id: string, options?: CallOptions): Promise<LiveSummary> {
    return this.status(id, options);
  }

  /** Newest first. */
  page(query: PageQuery = {}, options?: CallOptions): Promise<LivePage> {
    return this.call('GET', '/live', { ...options, query });
  }
}
