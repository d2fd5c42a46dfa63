import type { ReactNode } from 'react';
import { authorsFor, thresholdFor } from '../../../shared/domain/broadcasts/approval.ts';
import { useScope } from '../api/scope.ts';
import { counted } from '../words/format.ts';

/** The app's threshold in words, unless it is known that this person may reach `count` devices alone. */
export function usePassedThreshold(count = Infinity): string | undefined {
  const { app, session } = useScope();
  const above = thresholdFor(app.approval, authorsFor(session));
  return count > above ? counted(above, 'device') : undefined;
}

export function useThresholdNote(count?: number): string | undefined {
  const threshold = usePassedThreshold(count);
  return threshold && `Above ${threshold}, it waits until a colleague approves it.`;
}

export function ThresholdHint({ count }: { count?: number }): ReactNode {
  const note = useThresholdNote(count);
  return note && <p className="hint">{note}</p>;
}
