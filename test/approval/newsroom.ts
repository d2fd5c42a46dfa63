// A desk with a threshold, three editors and a CMS.
import { beforeAll, expect } from 'vitest';
import { makeKey } from '../api/support.ts';
import { useDesk } from '../stories/desk.ts';

export const ABOVE = 5;

export function useNewsroom(settings = (_all) => ({}), options = {}) {
  const crowdOf = useDesk((all) => ({ approval: { above: ABOVE }, ...settings(all) }), options);
  const staff: Record<string, { key: string; headers: Record<string, string> }> = {};
  beforeAll(async () => {
    const { stack } = await crowdOf(0);
    const roles = { ann: 'editor', bob: 'editor', cat: 'editor', cms: 'server', viewer: 'viewer' };
    for (const [name, role] of Object.entries(roles)) staff[name] = await makeKey(stack, role, { name });
  });

  return async (size: number, fields?: (index: number) => object) => {
    const crowd = await crowdOf(size, fields);
    const { stack, topic } = crowd;
    const call = (who: string, method: string, path: string, body?: object) =>
      stack.call(method, path, body, staff[who].headers);
    const tryTo = (who: string, verb: string, id: string, body?: object) =>
      verb === 'edit'
        ? call(who, 'PATCH', `broadcasts/${id}`, body)
        : call(who, 'POST', `broadcasts/${id}/${verb}`, body);
    async function accepted(request: ReturnType<typeof call>) {
      const { status, body } = await request;
      expect(status, JSON.stringify(body)).toBeLessThan(300);
      // On a busy machine even a small count can outlast its request.
      return body?.counting ? stack.until(body.id, ({ counting }) => !counting) : body;
    }
    const act = (who: string, verb: string, id: string, body?: object) => accepted(tryTo(who, verb, id, body));
    const request = { audience: { topics: [topic] }, message: { title: 'One' } };
    return {
      ...crowd,
      ...{ call, tryTo, act, accepted, request },
      keyOf: (who: string) => staff[who].key,
      fire: (who: string, more = {}) => accepted(call(who, 'POST', 'broadcasts', { ...request, ...more })),
      approve: async (who: string, id: string) =>
        act(who, 'approve', id, { revision: (await stack.status(id)).revision }),
      /** How many phones have been sent this title. */
      got: (title: string) => crowd.titles().filter((titles) => titles.split(' > ').includes(title)).length,
    };
  };
}
