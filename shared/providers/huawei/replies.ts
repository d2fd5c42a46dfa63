import { type Outcome, SENT } from '../provider.ts';
import { fieldsOf, type Reply, type ReplyMeaning, reasonIn, retryAfterMs, undocumented } from '../requests/reply.ts';

const SUCCESS = '80000000';
const PARTIAL_SUCCESS = '80100000';
const ALL_ILLEGAL = '80300007';
const INNER_ERROR = '81000001';
const REFRESH = ['80200001', '80200003'];
const BAD_MESSAGE = ['80100001', '80100003', '80100004', '80100013', '80100016', '80300008', '80300010'];
const BAD_SETUP = ['80300002', '80600003'];

const NO_HIGH_URGENCY = '80300011';

export const HUAWEI_ADVICE = {
  IllegalToken: 'Check that huawei.clientId is that of the app which registered the token.',
};

const ILLEGAL_TOKEN: Outcome = {
  kind: 'rejected',
  reason: 'IllegalToken',
  problem: `Huawei rejects the token. ${HUAWEI_ADVICE.IllegalToken}`,
};

function wholeMeaning(reply: Reply, code: string | undefined): ReplyMeaning {
  const reason = code ?? `Http${reply.status}`;
  const answered = `Huawei answered ${reason}.`;
  if (code === SUCCESS) return SENT;
  if (code === ALL_ILLEGAL) return ILLEGAL_TOKEN;
  if (code === INNER_ERROR) return { kind: 'retry', reason, afterMs: retryAfterMs(reply) };
  if (REFRESH.includes(reason) || reply.status === 401) {
    return { kind: 'refresh', reason, problem: `${answered} Check huawei.clientId and huawei.clientSecretFile.` };
  }
  if (BAD_MESSAGE.includes(reason)) return { kind: 'refused', reason, problem: `${answered} Correct the message.` };
  if (code === NO_HIGH_URGENCY) {
    return {
      kind: 'refused',
      reason,
      problem: `${answered} The app has no permission for huawei.android.urgency HIGH.`,
    };
  }
  if (BAD_SETUP.includes(reason)) {
    return { kind: 'setup', reason, problem: `${answered} Check that Push Kit is enabled for this app.` };
  }
  return undocumented('Huawei', reply, reason);
}

/** Returns what the reply means for each token of the request. */
export function huaweiMeanings(reply: Reply): (token: string) => ReplyMeaning {
  const { code, msg } = fieldsOf<{ code: unknown; msg: unknown }>(reply.body);
  if (code !== PARTIAL_SUCCESS) {
    const meaning = wholeMeaning(reply, reasonIn(code));
    return () => meaning;
  }
  const listed = fieldsOf<{ illegal_tokens: unknown }>(String(msg)).illegal_tokens;
  const illegal = new Set(Array.isArray(listed) ? listed : []);
  return (token) => (illegal.has(token) ? ILLEGAL_TOKEN : SENT);
}
