import type { ClientHttp2Session } from 'node:http2';
import { isMap, isSet } from 'node:util/types';

let enabled = false;

/** Turns `renewStreamTables` on for the whole process. */
export function keepStreamTablesYoung(): void {
  enabled = true;
}

/**
 * Node lists a session's streams in a Map and a Set. Once V8 has moved one to the old generation, it makes each of its
 * later tables there too, and the discarded ones keep every finished stream until a full collection. A copy starts
 * young again. The lists are private to Node, so this only ever puts an equal copy in place of one that it finds.
 */
export function renewStreamTables(session: ClientHttp2Session): void {
  if (!enabled) return;
  for (const symbol of Object.getOwnPropertySymbols(session)) {
    const state = Reflect.get(session, symbol);
    for (const name of ['streams', 'pendingStreams']) {
      const list = state?.[name];
      if (isMap(list) || isSet(list)) state[name] = Reflect.construct(list.constructor, [list]);
    }
  }
}
