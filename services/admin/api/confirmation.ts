// The changes from this tab that Redis's replicas have not confirmed.
import { useSyncExternalStore } from 'react';

interface Confirmation {
  /** How many changes are being repeated. */
  repeating: number;
  /** When one was last left unconfirmed, until the editor has dismissed that. */
  unconfirmedAt?: number;
}

let confirmation: Confirmation = { repeating: 0 };
const listeners = new Set<() => void>();

function update(change: Partial<Confirmation>): void {
  confirmation = { ...confirmation, ...change };
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const onRepeating = (isRepeating: boolean): void =>
  update({ repeating: confirmation.repeating + (isRepeating ? 1 : -1) });
export const onUnconfirmed = (): void => update({ unconfirmedAt: Date.now() });
export const dismissUnconfirmed = (): void => update({ unconfirmedAt: undefined });

export function useConfirmation(): Confirmation {
  return useSyncExternalStore(subscribe, () => confirmation);
}
