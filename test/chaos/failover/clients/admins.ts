// Makes and revokes keys and pauses apps, and afterwards tries each of them.
import type { Verdict } from '../verdict.ts';
import type { Caller } from './caller.ts';

/** Apps without subscribers, each of which is paused once at most. */
export const SPARE_APPS = Array.from({ length: 8 }, (_unused, index) => `spare-${index}`);

interface Key {
  id: string;
  key: string;
  state: 'valid' | 'in doubt' | 'revoked';
}

export class Admins {
  private readonly keys: Key[] = [];
  private readonly unpaused = [...SPARE_APPS];
  private readonly paused: string[] = [];
  private readonly caller: Caller;
  private readonly verdict: Verdict;

  constructor(caller: Caller, verdict: Verdict) {
    this.caller = caller;
    this.verdict = verdict;
  }

  async makeKey() {
    const call = { method: 'POST', path: '/v1/keys', body: { name: 'Short-lived', role: 'server' } };
    const { isConfirmed, body } = await this.caller.once(call);
    if (isConfirmed) this.keys.push({ id: body.id, key: body.key, state: 'valid' });
  }

  async revokeKey(givesUp = false) {
    const key = this.keys.find(({ state }) => state === 'valid');
    if (!key) return;
    key.state = 'in doubt';
    const call = { method: 'DELETE', path: `/v1/keys/${key.id}` };
    const { isConfirmed } = await this.caller[givesUp ? 'once' : 'insist'](call);
    if (isConfirmed) key.state = 'revoked';
  }

  async pauseApp() {
    const app = this.unpaused.pop();
    if (app && (await this.caller.insist({ method: 'POST', path: `/v1/apps/${app}/pause` })).isConfirmed)
      this.paused.push(app);
  }

  async check() {
    for (const { id, key, state } of this.keys.filter(({ state }) => state !== 'in doubt')) {
      const { status } = await this.caller.insist({ method: 'GET', path: 'subscribers?limit=1', key, allows: [401] });
      this.verdict.check(
        'revoked',
        status === (state === 'valid' ? 200 : 401),
        () => `The ${state} key ${id} got ${status}`,
      );
    }
    const { apps } = await this.caller.read('/v1/apps');
    for (const app of this.paused) {
      this.verdict.check('revoked', apps.find(({ name }) => name === app).paused, () => `${app} is no longer paused`);
    }
  }
}
