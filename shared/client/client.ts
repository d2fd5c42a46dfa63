import { AppClient } from './app.ts';
import { itemsOf } from './pages.ts';
import { type CallOptions, type ClientOptions, Transport } from './transport.ts';
import type {
  ApiKey,
  AppSummary,
  AuditEntry,
  AuditPage,
  KeyRequest,
  NewKey,
  NodeReport,
  PageQuery,
  RedisReport,
  Session,
  SignInOptions,
  TubeReport,
} from './types.ts';

/** The client of Salvo's HTTP API, for Node and browsers. */
export class SalvoClient {
  readonly transport: Transport;

  constructor(options: ClientOptions) {
    this.transport = new Transport(options);
  }

  app(name: string): AppClient {
    return new AppClient(this.transport, name);
  }

  private async list<Item>(name: string, options?: CallOptions): Promise<Item[]> {
    const reply = await this.transport.json<Record<string, Item[]>>({ ...options, method: 'GET', path: `/v1/${name}` });
    return reply[name] as Item[];
  }

  apps(options?: CallOptions): Promise<AppSummary[]> {
    return this.list('apps', options);
  }

  nodes(options?: CallOptions): Promise<NodeReport[]> {
    return this.list('nodes', options);
  }

  tubes(options?: CallOptions): Promise<TubeReport[]> {
    return this.list('tubes', options);
  }

  /** Redis's replicas, and the failovers and restarts that may have lost writes. */
  redis(options?: CallOptions): Promise<RedisReport> {
    return this.transport.json({ ...options, method: 'GET', path: '/v1/redis' });
  }

  keys(options?: CallOptions): Promise<ApiKey[]> {
    return this.list('keys', options);
  }

  createKey(request: KeyRequest, options?: CallOptions): Promise<NewKey> {
    return this.transport.json({ ...options, method: 'POST', path: '/v1/keys', json: request, retries: 0 });
  }

  revokeKey(id: string, options?: CallOptions): Promise<void> {
    const path = `/v1/keys/${encodeURIComponent(id)}`;
    return this.transport.json({ ...options, method: 'DELETE', path });
  }

  /** Newest first. */
  auditPage(query: PageQuery = {}, options?: CallOptions): Promise<AuditPage> {
    return this.transport.json({ ...options, method: 'GET', path: '/v1/audit', query });
  }

  audit(query: PageQuery = {}, options?: CallOptions): AsyncGenerator<AuditEntry> {
    return itemsOf('entries', (cursor) => this.auditPage({ ...query, cursor }, options), query.cursor);
  }

  private adopt(session: Session): Session {
    this.transport.csrfToken = session.csrfToken;
    return session;
  }

  /** Takes no key. */
  signInOptions(options?: CallOptions): Promise<SignInOptions> {
    return this.transport.json({ ...options, method: 'GET', path: '/v1/session/options' });
  }

  /** Trades a key for a session cookie, in a page that Salvo serves. */
  async signIn(key: string, options?: CallOptions): Promise<Session> {
    const path = '/v1/session';
    return this.adopt(await this.transport.json({ ...options, method: 'POST', path, json: { key }, retries: 0 }));
  }

  /** Whose key or session this is. After a page load, it also takes up the session that the cookie holds. */
  async session(options?: CallOptions): Promise<Session> {
    return this.adopt(await this.transport.json({ ...options, method: 'GET', path: '/v1/session' }));
  }

  async signOut(options?: CallOptions): Promise<void> {
    await this.transport.json({ ...options, method: 'DELETE', path: '/v1/session' });
    this.transport.csrfToken = undefined;
  }
}
