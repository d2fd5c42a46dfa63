// Holds the stored rows against what each household was answered, and Salvo's other views against the rows.
import { isDeepStrictEqual } from 'node:util';
import { PLANS, TOPICS } from '../clients/changes.ts';
import type { Household, Phone, State } from '../clients/household.ts';
import { inParallel } from '../clients/pace.ts';
import type { Drill } from '../drill.ts';
import { Verdict } from '../verdict.ts';

export interface Subscriber {
  id: string;
  platform: string;
  token: string;
  active: boolean;
  optedOut: boolean;
  userId?: string;
  topics: string[];
  tags: Record<string, string>;
  attributes?: Record<string, string>;
}

export const readRows = ({ caller }: Drill): Promise<Subscriber[]> =>
  caller.readAll('subscribers', 'subscribers', 1000);
export const isReachable = ({ active, optedOut }: Subscriber) => active && !optedOut;
const idsOf = (rows: Subscriber[]) => rows.map(({ id }) => id).sort();

/** One entry for each phone, with its rows, and then one for each user, with their attributes. */
function expected({ phones, users }: Household, state: State) {
  const ofPhone = ({ index, tokens }: Phone) => {
    const { row, optedOut } = state.phones[index];
    return row
      ? [{ token: tokens.indexOf(row.token), optedOut, userId: row.userId, topics: row.topics, tag: row.tag }]
      : [];
  };
  return [...phones.map(ofPhone), ...users.map((userId) => state.attributes[userId])];
}

async function checkHousehold({ caller }: Drill, verdict: Verdict, household: Household, rows: Subscriber[]) {
  const explain = (what: string) => () => `${household.name}: ${what}, after: ${household.diary.join('; ')}`;
  const found: unknown[] = [];
  for (const { tokens, name } of household.phones) {
    const own = rows.filter(({ token }) => tokens.includes(token));
    verdict.check('oneRow', own.length <= 1, explain(`${name} has the rows ${idsOf(own)}`));
    for (const { id, userId, tags } of own) {
      const isOwn = (tags.phone ?? name) === name && (!userId || household.users.includes(userId));
      verdict.check('ownRow', isOwn, explain(`${name} has the row ${id}, of ${tags.phone} and ${userId}`));
    }
    for (const token of tokens) {
      const { subscribers } = await caller.read(`subscribers?token=${encodeURIComponent(token)}`);
      const [got, wanted] = [idsOf(subscribers), idsOf(own.filter((row) => row.token === token))];
      const what = `token ${tokens.indexOf(token)} of ${name} finds [${got}], and is in [${wanted}]`;
      verdict.check('lookups', isDeepStrictEqual(got, wanted), explain(what));
    }
    found.push(
      own.map(({ token, optedOut, userId, topics, tags }) => {
        return { token: tokens.indexOf(token), optedOut, userId, topics: topics.toSorted(), tag: tags.phone };
      }),
    );
  }
  for (const userId of household.users) {
    const { attributes = {}, devices = [] } = (await caller.read(`users/${userId}`)) ?? {};
    const own = rows.filter((row) => row.userId === userId);
    const agrees =
      isDeepStrictEqual(idsOf(devices), idsOf(own)) &&
      own.every((row) => isDeepStrictEqual(row.attributes ?? {}, attributes));
    const views = { attributes, devices: idsOf(devices), rows: own.map(({ id, attributes }) => [id, attributes]) };
    verdict.check('lookups', agrees, explain(`${userId} is ${JSON.stringify(views)}`));
    found.push(attributes);
  }

  const allowed = household.states.map((state) => expected(household, state));
  const breach = explain(
    `found ${JSON.stringify(found)} in place of ${allowed.map((one) => JSON.stringify(one)).join(' or ')}`,
  );
  const isEachAllowed = found.every((part, index) => allowed.some((one) => isDeepStrictEqual(one[index], part)));
  verdict.check('confirmed', isEachAllowed, breach);
  if (!isEachAllowed || allowed.length === 1) return;
  verdict.check(
    'whole',
    allowed.some((one) => isDeepStrictEqual(one, found)),
    breach,
  );
}

function checkIds({ readers }: Drill, verdict: Verdict, rows: Subscriber[]) {
  const phones = readers.phonesByToken();
  const owners = new Map<string, Set<string>>();
  const note = (id: string, owner: string) => owners.set(id, (owners.get(id) ?? new Set<string>()).add(owner));
  for (const { savedIds, name } of readers.phones) for (const id of savedIds) note(id, name);
  for (const { id, token } of rows) note(id, phones.get(token)?.name);
  for (const [id, names] of owners)
    verdict.check('ids', names.size === 1, () => `${id} went to ${[...names].join(' and ')}`);
}

async function checkAudiences({ caller, readers }: Drill, verdict: Verdict, rows: Subscriber[]) {
  const reachable = rows.filter(isReachable);
  const compare = (what: string, said = 0, matching: Subscriber[] = []) =>
    verdict.check(
      'audiences',
      said === matching.length,
      () => `${what} is ${said}, and the rows say ${matching.length}`,
    );
  const following = (topic: string) => reachable.filter(({ topics }) => topics.includes(topic));
  const userIds = readers.households.map(({ users }) => users[0]);
  const audiences = [
    ['all', reachable],
    [{ userIds }, reachable.filter(({ userId }) => userIds.includes(userId))],
    ...TOPICS.map((topic) => [{ topics: [topic] }, following(topic)]),
    ...PLANS.map((plan) => [{ attributes: { plan } }, reachable.filter(({ attributes }) => attributes?.plan === plan)]),
  ] as [unknown, Subscriber[]][];
  for (const [audience, matching] of audiences) {
    const { body } = await caller.insist({ method: 'POST', path: 'audience', body: { audience } });
    compare(`The audience ${JSON.stringify(audience).slice(0, 40)}`, body.count, matching);
  }
  const totals = await caller.read('subscribers/totals');
  compare('The total of active', totals.active, reachable);
  compare(
    'The total of optedOut',
    totals.optedOut,
    rows.filter(({ optedOut }) => optedOut),
  );
  for (const topic of TOPICS) compare(`The total of ${topic}`, totals.topics[topic], following(topic));
  for (const name of ['ios', 'android']) {
    compare(
      `The total of ${name}`,
      totals.platforms[name],
      reachable.filter(({ platform }) => platform === name),
    );
  }
}

/** A verdict of its own, since it is asked again while Salvo mends. */
export async function checkRows(drill: Drill) {
  const verdict = new Verdict();
  const rows = await readRows(drill);
  checkIds(drill, verdict, rows);
  await checkAudiences(drill, verdict, rows);
  await inParallel(drill.readers.households, (household) => checkHousehold(drill, verdict, household, rows));
  return verdict;
}
