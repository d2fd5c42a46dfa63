import { onTestFinished } from 'vitest';
import { Fleet } from '../chaos/fleet.ts';
import { testCredentials } from './simulator.ts';

/** A fleet whose processes end with the test. */
export function useFleet() {
  const fleet = new Fleet(testCredentials());
  onTestFinished(() => fleet.close());
  return fleet;
}
