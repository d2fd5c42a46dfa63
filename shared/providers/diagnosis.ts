// What the providers' `diagnose` functions share.
import { pino } from 'pino';
import { errorText } from '../domain/common/errors.ts';
import { DEFAULT_VARIANT } from '../domain/messages/message.ts';
import type { Finding, Service } from './account.ts';
import type { Notification, Outcome } from './provider.ts';
import type { Reply, ReplyMeaning } from './requests/reply.ts';

const SKEW_WARNING_SECONDS = 30;
const SKEW_FAULT_SECONDS = 300;
const PUSH_TTL_SECONDS = 300;
/** A credential that is refused is renewed once, and the push sent again. */
const MAX_SENDS = 3;

/** Goes only to made-up tokens, and would show nothing even on a real phone. */
export function probeNotification(): Notification {
  return {
    content: { silent: true },
    collapseId: 'doctor',
    variant: DEFAULT_VARIANT,
    ttlSeconds: 0,
    nowMs: Date.now(),
  };
}

/** Compares this machine's clock with the reply's `date`, if it has one. */
export function clockFindings(provider: string, { headers }: Reply): Finding[] {
  const aheadSeconds = Math.round((Date.now() - Date.parse(String(headers.date))) / 1000);
  const seconds = Math.abs(aheadSeconds);
  if (!(seconds >= SKEW_WARNING_SECONDS)) return [];
  const text = `This machine's clock is ${seconds} s ${aheadSeconds > 0 ? 'ahead of' : 'behind'} ${provider}. Turn on NTP.`;
  return [{ level: seconds >= SKEW_FAULT_SECONDS ? 'fault' : 'warning', text }];
}

function unclearFinding(provider: string, reason: string): Finding {
  return { level: 'warning', text: `${provider} gave no clear answer (${reason}). Try again in a minute.` };
}

/** A provider looks at a token only once it has accepted the credentials, so rejecting a made-up one is a pass. */
export function probeFinding(provider: string, meaning: ReplyMeaning, passed: string): Finding {
  if (meaning.kind === 'sent' || meaning.kind === 'dead' || meaning.kind === 'rejected') {
    return { level: 'ok', text: passed };
  }
  if (meaning.kind === 'setup' || meaning.kind === 'refused' || meaning.kind === 'refresh')
    return { level: 'fault', text: meaning.problem };
  return unclearFinding(provider, meaning.reason);
}

export function faultFindings(error: unknown): Finding[] {
  return [{ level: 'fault', text: errorText(error) }];
}

/** The outcome of one push, sent as a worker would, or the problem that kept it from leaving. */
async function sendOnce(service: Service, address: string, notification: Notification): Promise<Outcome | string> {
  let finish: (result: Outcome | string) => void = () => {};
  const result = new Promise<Outcome | string>((resolve) => {
    finish = resolve;
  });
  let sends = 0;
  let isOpen = false;
  const provider = service.open<void>(
    {
      outcome(_ticket, outcome) {
        if (outcome.kind !== 'unsent' || sends === MAX_SENDS) return finish(outcome);
        isOpen = false;
        setImmediate(send);
      },
      room: () => setImmediate(send),
      blocked: (problem) => problem && finish(problem),
      latency() {},
    },
    pino({ enabled: false }),
  );
  function send(): void {
    if (isOpen || provider.room() === 0) return;
    isOpen = true;
    sends++;
    provider.prepare(notification)(address);
    provider.flush();
  }
  send();
  return result.finally(() => provider.close());
}

/** Sends a real push that shows, and explains the answer. */
export async function pushFinding(service: Service, address: string): Promise<Finding> {
  const content = { title: 'Salvo', body: 'Pushes reach this phone.' };
  const notification = { ...probeNotification(), content, ttlSeconds: PUSH_TTL_SECONDS, test: true };
  const outcome = await sendOnce(service, address, notification);
  const { name } = service;
  if (typeof outcome === 'string') return { level: 'fault', text: outcome };
  if (outcome.kind === 'sent') {
    const text = `${name} accepted a push for this token, so the set-up fits the app. If nothing shows, close the app and check that it may show notifications.`;
    return { level: 'ok', text };
  }
  if (outcome.kind === 'dead') {
    const text = `${name} answered ${outcome.reason}: the token is not valid, or its app was removed. Open the app and take its present token.`;
    return { level: 'fault', text };
  }
  if ('problem' in outcome && outcome.problem) return { level: 'fault', text: outcome.problem };
  return unclearFinding(name, outcome.reason);
}
