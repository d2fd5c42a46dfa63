// What a person does to a reader's consent or device is audited. Apps and back ends do that all day, on the reader's word.
import type { AuditEntry, Caller } from '../../../shared/domain/access/access.ts';
import { isOptedOut } from '../../../shared/domain/readers/record.ts';
import type { ChangeResult } from '../../../shared/store/subscribers/change.ts';
import { subscriberId } from '../../../shared/store/subscribers/indexes.ts';
import { audit } from '../access/audit.ts';
import type { Context } from '../context.ts';

export const isAudited = ({ role }: Caller): boolean => role !== 'device' && role !== 'server';

function actionOf(result: ChangeResult): AuditEntry['action'] | undefined {
  if (result.outcome === 'deleted') return 'subscriber.delete';
  if (!('record' in result) || !result.changedConsent) return undefined;
  return isOptedOut(result.record.state) ? 'subscriber.optOut' : 'subscriber.optIn';
}

/** A change that changed nothing, as a repeat does, leaves no entry. */
export async function auditSubscriber(
  context: Context,
  caller: Caller,
  app: string,
  result: ChangeResult,
): Promise<void> {
  const action = isAudited(caller) && actionOf(result);
  if (!action || !('location' in result)) return;
  const id = subscriberId(result.location);
  await audit(context, caller, { action, apps: [app], target: id, summary: id });
}
