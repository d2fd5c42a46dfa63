import type { Status } from '../../shared/domain/reports/status.ts';

/** Whether each subscriber who matched is in exactly one count, in all and on each platform. */
export function addsUp({ counts, platforms }: Pick<Status, 'counts' | 'platforms'>) {
  return [counts, ...Object.values(platforms)].every(({ matched, repeated: _repeated, ...rest }) => {
    const parts = Object.values(rest);
    return Math.min(...parts) >= 0 && parts.reduce((sum, count) => sum + count) === matched;
  });
}
