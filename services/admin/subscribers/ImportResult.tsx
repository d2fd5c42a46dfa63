import { Download } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { type ImportReport, importedNothing, type SkipReason } from '../../../shared/domain/readers/transfer.ts';
import { BarList } from '../ui/BarList.tsx';
import { Card } from '../ui/Card.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Stat } from '../ui/Stat.tsx';
import { Table } from '../ui/Table.tsx';
import { counted, number, ranked } from '../words/format.ts';
import { platformName } from '../words/names.ts';
import type { Imported } from './use-import.ts';

const ROWS_SHOWN = 10;

const FORMATS: Record<ImportReport['format'], string> = {
  salvo: "Salvo's own format",
  onesignal: 'a OneSignal export',
  parse: 'a Parse export',
  airship: 'an Airship export',
  braze: 'a Braze export',
  mapped: 'the columns that you named',
};

const REASONS: Record<SkipReason, string> = {
  'not push': 'Email or SMS, not push',
  'unsupported platform': 'A platform that Salvo lacks',
  'no token': 'No token',
  'another app': "Another app's device",
  unsubscribed: 'Unsubscribed',
  'no web keys': 'A browser without its keys',
  invalid: 'Could not be read',
  unregistered: 'The device has since unregistered',
  erased: 'The user was erased',
  duplicate: 'In the file twice',
};

function DownloadLink({ file }: { file: Blob }): ReactNode {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    const made = URL.createObjectURL(file);
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [file]);
  return (
    <a className="button" href={url} download="skipped-rows.csv">
      <Download />
      All skipped rows
    </a>
  );
}

function Outcome({ report }: { report: ImportReport }): ReactNode {
  const { dryRun, incomplete, format, skippedByReason } = report;
  if (incomplete) return <Notice tone="bad">The file could not be read to its end: {incomplete}</Notice>;
  const readAs = `Read as ${FORMATS[format]}.`;
  if (importedNothing(report)) {
    return (
      <Notice tone="bad">
        {readAs} No row {dryRun ? 'would be' : 'was'} imported.
      </Notice>
    );
  }
  if (dryRun) return <Notice tone="info">{readAs} Nothing has been changed.</Notice>;
  if (report.runAgain) {
    return (
      <Notice tone="bad">
        <strong>Import this file again in a minute.</strong> Salvo's database (Redis) has no second copy of the rows, so
        some may be lost. Importing twice does no harm.
      </Notice>
    );
  }
  const { invalid } = skippedByReason;
  return (
    <Notice tone={invalid ? 'warn' : 'good'}>
      {readAs} The import is complete.{invalid && ` ${counted(invalid, 'row')} could not be read.`}
    </Notice>
  );
}

export function ImportResult({ report, skippedRows }: Imported): ReactNode {
  const { dryRun, unchanged, leftAlone, warnings, skipped } = report;
  return (
    <Card
      title={dryRun ? 'What an import would do' : 'What was imported'}
      actions={skipped > 0 && <DownloadLink file={skippedRows} />}
    >
      <Outcome report={report} />
      <dl className="stats">
        <Stat name="New" value={report.created} />
        <Stat
          name="Already known"
          value={report.updated}
          note={unchanged ? `${number(unchanged)} with no change` : undefined}
        />
        <Stat name="Skipped" value={skipped} />
      </dl>
      <p className="hint">
        {ranked(report.platforms)
          .map(([platform, count]) => `${platformName(platform)} ${number(count)}`)
          .join(' · ')}
      </p>
      {leftAlone.length > 0 && (
        <Notice tone="warn">
          These were left alone, because they are opt-outs or the devices had set them:{' '}
          {leftAlone.map(({ field, count }) => `${field} (${counted(count, 'row')})`).join(', ')}. To replace any but an
          opt-out, tick Overwrite and import again.
        </Notice>
      )}
      {warnings.map(({ message, count, firstLine }) => (
        <Notice key={message} tone="warn">
          {message}{' '}
          <span className="muted">
            ({counted(count, 'row')}, from line {firstLine})
          </span>
        </Notice>
      ))}
      {skipped > 0 && (
        <>
          <h3>Why rows were skipped</h3>
          <BarList rows={ranked(report.skippedByReason)} nameOf={(reason) => REASONS[reason as SkipReason]} />
          <Table
            label="The first skipped rows"
            rows={report.errors.slice(0, ROWS_SHOWN)}
            keyOf={(_row, index) => index}
            columns={[
              {
                name: 'The first skipped rows',
                cell: ({ line, record }) => (record ? `Record ${record}` : `Line ${line}`),
              },
              { name: 'Reason', cell: ({ reason }) => reason },
            ]}
          />
        </>
      )}
    </Card>
  );
}
