// What the command line says when Redis's replicas have not confirmed a change.

export function sayRepeating(isRepeating: boolean): void {
  if (!isRepeating) return;
  console.error(
    "salvo: The change is made, but Redis's replicas do not have it yet. Repeating it, for up to 90 seconds.",
  );
}

export function sayUnconfirmed(): void {
  console.error(
    "salvo: This has taken effect, but Redis's replicas have not confirmed it, so a failover now could undo it. " +
      'Check in a minute that it is still there.',
  );
}
