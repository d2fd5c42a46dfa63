// How the API and its clients speak of a change that Redis's replicas have not confirmed.

/** `false` on the usual answer to a request that a repeat could double or refuse. */
export const CONFIRMED_HEADER = 'salvo-confirmed';

/** How long a client repeats a change. Salvo stops waiting for a silent replica after a minute. */
export const REPEAT_FOR_MS = 90_000;
