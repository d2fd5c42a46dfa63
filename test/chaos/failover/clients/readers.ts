// All the households. It makes their changes, and narrows what Salvo may hold by each answer.
import type { Verdict } from '../verdict.ts';
import type { Answer, Caller } from './caller.ts';
import { CHANGES, type Change, register } from './changes.ts';
import { Household, type Phone } from './household.ts';
import { inParallel } from './pace.ts';

/** A household that may be in more states than this says little more. */
const MOST_STATES = 16;
const MIX = [...Object.values(CHANGES), CHANGES.register, CHANGES.newToken, CHANGES.newToken, CHANGES.newToken];
/** Opting a user out is a change to each device, so only a client that repeats it can count on all of them. */
const SINGLE = MIX.filter((kind) => kind !== CHANGES.optUserOut);

export class Readers {
  readonly households: Household[];
  readonly counts = { confirmed: 0, givenUp: 0 };
  keys = { device: '', server: '' };
  private readonly caller: Caller;
  private readonly verdict: Verdict;

  constructor(caller: Caller, verdict: Verdict, seed: string, count: number) {
    this.caller = caller;
    this.verdict = verdict;
    this.households = Array.from({ length: count }, (_unused, index) => new Household(`h${index}`, seed));
  }

  get phones() {
    return this.households.flatMap(({ phones }) => phones);
  }

  /** The owner of each token that there has been. */
  phonesByToken() {
    return new Map(this.phones.flatMap((phone) => phone.tokens.map((token) => [token, phone])));
  }

  /** Registers the phones of these households, and gives some of their users attributes. */
  async settle(households: Household[]) {
    await inParallel(households, async ({ phones, dice }) => {
      for (const phone of phones) await this.make(phone, register(phone, false));
      if (dice.oneIn(3)) await this.make(phones[0], CHANGES.attributes(phones[0]));
    });
  }

  /** A random change, unless the household is still at another. */
  async makeAny(household: Household, givesUp: boolean) {
    const { isBusy, isRetired, dice, phones, diary } = household;
    if (isBusy || isRetired) return;
    const [phone, kind] = [
      dice.pick(phones),
      diary.length === 0 ? CHANGES.register : dice.pick(givesUp ? SINGLE : MIX),
    ];
    await this.make(phone, kind(phone), givesUp);
  }

  /** A client that `givesUp` tries only once. */
  async make(phone: Phone, change: Change, givesUp = false) {
    const { household } = phone;
    const call = { ...change.call, key: this.keys[change.byDevice ? 'device' : 'server'] };
    const [before, after, startedAt] = [household.states, household.after(change.effects), Date.now()];
    const wasRegistered = phone.isSurelyRegistered;
    household.isBusy = true;
    household.states = [...before, ...after];

    const answer = await this.caller[givesUp ? 'once' : 'insist'](call);
    const id = call.path === 'subscribers' ? answer.body.id : undefined;
    if (id) phone.savedIds.push(id);
    if (answer.isConfirmed) {
      this.counts.confirmed++;
      if (call.method === 'PUT') phone.previousToken = undefined;
      // An answer with the subscriber shows that this token has a row.
      const fitting = after.filter(({ phones }) => !id || phones[phone.index].row?.token === phone.token);
      for (const { phones } of id ? fitting : []) phones[phone.index].row.id = id;
      this.verdict.check('confirmed', fitting.length > 0, () => `${phone.name} is back: ${household.diary.join('; ')}`);
      household.states = fitting.length > 0 ? fitting : after;
    } else if (answer.isInDoubt) {
      this.counts.givenUp++;
      household.isRetired ||= change.mayEndLate || household.states.length > MOST_STATES;
      await this.lookUp(phone);
    } else if (call.path === 'subscribers') {
      this.verdict.check('confirmed', !wasRegistered, () => `${phone.name} is unknown: ${household.diary.join('; ')}`);
    }
    if (change.mayEndLate) household.erasedAt = Date.now();
    household.diary.push(describe(phone, change, answer, startedAt));
    household.isBusy = false;
    return answer;
  }

  /** A back end that is in doubt looks, and so may save the id of a row that is about to be lost. */
  private async lookUp(phone: Phone) {
    const { body } = await this.caller.once({
      method: 'GET',
      path: `subscribers?token=${encodeURIComponent(phone.token)}`,
    });
    for (const { id } of body.subscribers ?? []) phone.savedIds.push(id);
  }
}

export const clockTime = (ms: number) => new Date(Math.min(ms, 8e15)).toISOString().slice(11, 23);

function describe(phone: Phone, { call, byDevice }: Change, { status, body }: Answer, startedAt: number) {
  let text = `${call.method} ${decodeURIComponent(call.path)} ${JSON.stringify(call.body) ?? ''}`;
  for (const [index, token] of phone.tokens.entries()) text = text.replaceAll(token, `p${phone.index}/t${index}`);
  text = text.replace(/"platform":"\w+",|(?<="identity":")[^"]+/g, '').replaceAll('"', '');
  const times = `${clockTime(startedAt)}+${Date.now() - startedAt}`;
  return `${times} ${byDevice ? 'device' : 'server'} ${text} -> ${status} ${body.id ?? ''}`.trim();
}
