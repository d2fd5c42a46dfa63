// How V8 and the C library are set for a server's work. Each setting is measured in the benchmark.
import { setFlagsFromString } from 'node:v8';

/** V8 reads these only at start. */
export const HEAP_FLAGS = [
  // A larger young generation lets a push's objects die before they are ever copied.
  '--min-semi-space-size=32',
  '--max-semi-space-size=32',
  // V8 would shrink an idle worker's heap, and each broadcast would then begin cold.
  '--no-memory-reducer',
];

/** V8 would make streams in the old generation once some had lived long, and let that grow fourfold, past 300 MB. */
export const COLLECTOR_FLAGS = ['--no-allocation-site-pretenuring', '--heap-growing-percent=100'];

/** Each request makes and frees many small blocks, which glibc then keeps at hand. Other C libraries ignore this. */
export const MALLOC_ENV = { GLIBC_TUNABLES: 'glibc.malloc.tcache_count=4096' };

/** At run time, where a flag that a later V8 lacks costs only a warning. */
export function tuneCollector(): void {
  for (const flag of COLLECTOR_FLAGS) setFlagsFromString(flag);
}
