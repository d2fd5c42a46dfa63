// How a command writes a file.
import { createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { invalidField, SalvoError } from '../../shared/domain/common/errors.ts';
import { EXPORT_FORMATS, type ExportFormat } from '../../shared/domain/readers/transfer.ts';
import { writeNameless } from './nameless-file.ts';
import { EXIT } from './process/exit.ts';

/** The file gets its name only when it is whole. Tokens and user ids are for its owner's eyes alone. */
export async function writeWhole(
  path: string,
  force: boolean | undefined,
  fill: (file: Writable) => Promise<void>,
): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  if (existing?.isDirectory()) throw invalidField(path, 'that is a folder; name a file');
  if (existing?.isFile() && !force)
    throw new SalvoError('conflict', `${path} exists. Name another file, or add --force to replace it.`);
  // A pipe or a device must be written to, not replaced.
  await (existing && !existing.isFile() ? fill(createWriteStream(path)) : writeNameless(path, fill));
}

/** `-` is standard output, and a name that ends in .gz is gzipped. */
export function saveBytes(bytes: AsyncIterable<Uint8Array>, path: string, force: boolean | undefined): Promise<void> {
  if (path === '-') return pipeline(bytes, process.stdout, { end: false });
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(EXIT.interrupted));
  return writeWhole(path, force, (file) =>
    path.endsWith('.gz') ? pipeline(bytes, createGzip(), file) : pipeline(bytes, file),
  );
}

/** The format that a file's name asks for, gzipped or not. */
export function formatNamedBy(path: string): ExportFormat | undefined {
  return EXPORT_FORMATS.find((name) => path.toLowerCase().replace(/\.gz$/, '').endsWith(`.${name}`));
}
