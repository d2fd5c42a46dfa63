import { AsyncResource } from 'node:async_hooks';

type Callback = (...parameters: unknown[]) => unknown;

/** `AsyncResource.prototype.bind` as documented, less the deprecated `asyncResource` property (DEP0172). */
function bind(this: AsyncResource, callback: Callback, thisArg?: unknown): Callback {
  const resource = this;
  function bound(this: unknown, ...parameters: unknown[]): unknown {
    return resource.runInAsyncScope(callback, thisArg === undefined ? this : thisArg, ...parameters);
  }
  return callback.length === 0 ? bound : Object.defineProperty(bound, 'length', { value: callback.length });
}

/**
 * Node binds a function for each HTTP/2 request. The deprecated property's accessors are slow to make, and V8 puts
 * them in the old generation, from where they keep the finished stream until a full collection. That is over 40%
 * of a request's cost on Node 20.
 */
export function dropDeprecatedBindProperty(): void {
  Object.assign(AsyncResource.prototype, { bind });
}
