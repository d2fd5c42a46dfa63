// Builds an import's report.
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Platform } from '../../../shared/domain/common/fields.ts';
import { addTo } from '../../../shared/domain/packed/ledger.ts';
import { type ImportReport, MAX_ERRORS_PER_REASON, type SkipReason } from '../../../shared/domain/readers/transfer.ts';

const ROWS_PER_PACK = 5000;
const MAX_FIELDS_LEFT_ALONE = 100;

/** Where a row is in its file. */
export interface FilePosition {
  line: number;
  record?: number;
}

interface Stored {
  outcome: 'created' | 'updated' | 'unchanged';
  leftAlone?: string[];
}

export class ImportTally {
  readonly report: ImportReport;
  private readonly warnings = new Map<string, ImportReport['warnings'][number]>();
  private readonly leftAlone = new Map<string, ImportReport['leftAlone'][number]>();
  /** Every skipped row, gzipped to a few bytes: a client may not read a reply until it has sent its whole file. */
  private readonly packs: Buffer[] = [];
  private readonly unpacked: string[] | undefined;

  constructor(kind: Pick<ImportReport, 'format' | 'syntax' | 'dryRun'>, listSkipped = false) {
    const counts = { created: 0, updated: 0, unchanged: 0, skipped: 0, errors: [], errorsOmitted: 0 };
    this.report = {
      ...counts,
      skippedByReason: {},
      platforms: {},
      leftAlone: [],
      warnings: [],
      runAgain: false,
      ...kind,
    };
    this.unpacked = listSkipped ? [] : undefined;
  }

  store({ line }: FilePosition, { outcome, leftAlone }: Stored, platform?: Platform): void {
    const { report } = this;
    report[outcome]++;
    if (outcome === 'unchanged') report.updated++;
    if (platform) addTo(report.platforms, platform, 1);
    for (const field of leftAlone ?? []) this.leaveAlone(line, field);
  }

  private leaveAlone(line: number, name: string): void {
    const isListed = this.leftAlone.has(name) || this.leftAlone.size < MAX_FIELDS_LEFT_ALONE;
    const field = isListed ? name : 'others';
    let entry = this.leftAlone.get(field);
    if (!entry) {
      entry = { field, count: 0, firstLine: line };
      this.leftAlone.set(field, entry);
      this.report.leftAlone.push(entry);
    }
    entry.count++;
  }

  skip({ line, record }: FilePosition, why: SkipReason, detail?: string): void {
    const { report } = this;
    const row = { line, record, reason: !detail ? why : why === 'invalid' ? detail : `${why}: ${detail}` };
    report.skipped++;
    addTo(report.skippedByReason, why, 1);
    if ((report.skippedByReason[why] as number) <= MAX_ERRORS_PER_REASON) report.errors.push(row);
    else report.errorsOmitted++;
    if (this.unpacked?.push(`${JSON.stringify(row)}\n`) === ROWS_PER_PACK) {
      this.packs.push(Buffer.from(gzipSync(this.unpacked.splice(0).join(''))));
    }
  }

  warn(line: number, message: string, kind = message): void {
    let warning = this.warnings.get(kind);
    if (!warning) {
      warning = { message, count: 0, firstLine: line };
      this.warnings.set(kind, warning);
      this.report.warnings.push(warning);
    }
    warning.count++;
  }

  /** The report and then every skipped row, as NDJSON. */
  *lines(): Generator<string | Buffer> {
    yield `${JSON.stringify(this.report)}\n`;
    for (const pack of this.packs) yield gunzipSync(pack);
    yield this.unpacked?.join('') ?? '';
  }
}
