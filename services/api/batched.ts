import DataLoader from 'dataloader';
import type { Store } from '../../shared/store/store.ts';

const MAX_BATCH = 1000;
/** One can be with Redis while this process works on the other. */
const BATCHES_IN_FLIGHT = 2;
/** So that a slow batch holds up no other for long. */
const MAX_WAIT_MS = 20;

/** Under load, a batch gathers until an earlier one ends. Much of a batch's cost is the same at any size. */
function loaderOf<Input, Output>(run: (inputs: Input[]) => Promise<Output[]>): DataLoader<Input, Output> {
  let inFlight = 0;
  const waiting = new Set<() => void>();
  function batchScheduleFn(dispatch: () => void): void {
    if (inFlight < BATCHES_IN_FLIGHT) return void setImmediate(dispatch);
    const timer = setTimeout(start, MAX_WAIT_MS);
    waiting.add(start);
    function start(): void {
      clearTimeout(timer);
      waiting.delete(start);
      dispatch();
    }
  }
  async function runCounted(inputs: readonly Input[]): Promise<Output[]> {
    inFlight++;
    try {
      return await run([...inputs]);
    } finally {
      inFlight--;
      for (const start of waiting) start();
    }
  }
  return new DataLoader(runCounted, { cache: false, maxBatchSize: MAX_BATCH, batchScheduleFn });
}

/** Joins the calls that concurrent requests make for one app, so that they share round trips to Redis and its write to disk. */
export function batched<Input, Output>(
  run: (store: Store, app: string, inputs: Input[]) => Promise<Output[]>,
): (store: Store, app: string, input: Input) => Promise<Output> {
  const loadersByStore = new WeakMap<Store, Map<string, DataLoader<Input, Output>>>();
  return (store, app, input) => {
    const loaders = loadersByStore.get(store) ?? new Map<string, DataLoader<Input, Output>>();
    const loader = loaders.get(app) ?? loaderOf((inputs: Input[]) => run(store, app, inputs));
    loadersByStore.set(store, loaders.set(app, loader));
    return loader.load(input);
  };
}
