// What must hold, and how often each rule was tried and broken.

export const RULES = {
  answered: 'Every request is answered in time',
  documented: 'Every answer is one that the manual allows',
  confirmed: 'A confirmed change holds',
  whole: 'A change that was given up is there whole, or not at all',
  ids: 'No id is given to two devices',
  oneRow: 'No token or device has two rows',
  ownRow: "No device has a stranger's row",
  lookups: 'Looking up a token or a user agrees with the rows',
  audiences: 'Audiences and totals agree with the rows',
  reachable: 'A last opt-out, delete or erasure reaches every row',
  revoked: 'A confirmed revocation, new key or pause of an app holds',
  ends: 'Every send ends, with counts that add up',
  counted: "A send's counts agree with what arrived",
  once: 'A request makes one broadcast at most, and a confirmed one stays',
  stopped: 'A confirmed cancel or pause holds',
  reached: 'A confirmed send reaches everyone that it must',
  meant: 'No device gets a push that was not meant for it',
  repeats: 'Repeats are only pushes of the gap',
  liveOnce: 'A live update applies once, and a confirmed one stays',
  liveOrder: "A live event's sequence never goes back",
  audited: 'The audit log has each failover once, with a span that covers its gap',
  bit: 'Each fault took effect',
};

export type Rule = keyof typeof RULES;

const EXAMPLES = 3;

export class Verdict {
  private readonly results: { rule: Rule; breach?: string }[] = [];

  check(rule: Rule, holds: unknown, describe: () => string) {
    this.results.push({ rule, breach: holds ? undefined : describe() });
  }

  include(other: Verdict) {
    for (const result of other.results) this.results.push(result);
  }

  get holds() {
    return this.results.every(({ breach }) => breach === undefined);
  }

  get checks() {
    return this.results.length;
  }

  get untried() {
    return (Object.keys(RULES) as Rule[]).filter((rule) => !this.results.some((result) => result.rule === rule));
  }

  /** Each broken rule, with examples. */
  report() {
    return Object.entries(RULES).flatMap(([name, text]) => {
      const tried = this.results.filter(({ rule }) => rule === name);
      const breaches = tried.flatMap(({ breach }) => breach ?? []);
      if (breaches.length === 0) return [];
      const examples = breaches.slice(0, EXAMPLES).map((breach) => `       ${breach}`);
      return [`     Broken, ${breaches.length} of ${tried.length}: ${text}`, ...examples];
    });
  }
}
