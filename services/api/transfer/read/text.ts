// An upload's bytes as text.
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { DecodeStream } from 'encoding-sniffer';
import { errorText, invalidField, SalvoError } from '../../../../shared/domain/common/errors.ts';
import { BrokenFile } from './row.ts';

/** Gzip expands at most a thousandfold, so this bounds what one write can hold in memory. */
const GZIP_SLICE_BYTES = 16_384;
const SIGNATURE_BYTES = 4;
const GZIP_SIGNATURE = '1f8b';
const SAVE_AS_CSV = 'save the sheet as CSV UTF-8 and import that.';
const REFUSED_SIGNATURES: Record<string, string> = {
  '504b0304': `This is a ZIP archive or an .xlsx workbook. Unzip an archive and import the files in it. For a workbook: ${SAVE_AS_CSV}`,
  d0cf11e0: `This is an .xls workbook: ${SAVE_AS_CSV}`,
};

/** The first `length` or more of a stream by `weigh`, and the whole stream, with any fault still in its place. */
export async function peek<Chunk extends { length: number }>(
  source: AsyncGenerator<Chunk>,
  length: number,
  weigh = (chunk: Chunk): number => chunk.length,
): Promise<[head: Chunk[], whole: AsyncGenerator<Chunk>]> {
  const head: Chunk[] = [];
  let fault: unknown;
  try {
    for (let size = 0; size < length; ) {
      const { done, value } = await source.next();
      if (done) break;
      if (value.length > 0) head.push(value);
      size += weigh(value);
    }
  } catch (error) {
    if (head.length === 0) throw error;
    fault = error;
  }
  async function* whole(): AsyncGenerator<Chunk> {
    try {
      yield* head;
      if (fault) throw fault;
      yield* source;
    } finally {
      await source.return(undefined);
    }
  }
  return [head, whole()];
}

/** Driven by hand, because a piped stream that fails drops what it has already unpacked. */
async function* gunzipped(packed: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const unpacked: Buffer[] = [];
  const gunzip = createGunzip({ chunkSize: 65_536 }).on('data', (chunk) => unpacked.push(chunk));
  let wake = (): void => {};
  const ended = finished(gunzip)
    .catch(() => {})
    .then(() => wake());
  try {
    for await (const chunk of packed) {
      for (let at = 0; at < chunk.length && !gunzip.destroyed; at += GZIP_SLICE_BYTES) {
        await new Promise<unknown>((resolve) => {
          wake = () => resolve(undefined);
          gunzip.write(chunk.subarray(at, at + GZIP_SLICE_BYTES), resolve);
        });
        yield* unpacked.splice(0);
      }
      if (gunzip.destroyed) break;
    }
    gunzip.end();
    await ended;
    yield* unpacked;
    if (gunzip.errored) throw new BrokenFile(`the gzip data is cut short or damaged (${errorText(gunzip.errored)})`);
  } finally {
    gunzip.destroy();
  }
}

async function* unpacked(upload: AsyncGenerator<Buffer>): AsyncGenerator<Buffer> {
  const [head, bytes] = await peek(upload, SIGNATURE_BYTES);
  const signature = Buffer.concat(head).toString('hex', 0, SIGNATURE_BYTES);
  const refusal = REFUSED_SIGNATURES[signature];
  if (refusal) throw new SalvoError('unsupported-media-type', refusal);
  yield* signature.startsWith(GZIP_SIGNATURE) ? gunzipped(bytes) : bytes;
}

export async function* decodeUpload(upload: AsyncGenerator<Buffer>, encoding = 'utf-8'): AsyncGenerator<string> {
  try {
    new TextDecoder(encoding);
  } catch {
    throw invalidField('encoding', 'name one such as utf-8, windows-1252 or utf-16le');
  }
  // A fault waits until the decoder has handed over the text before it.
  let fault: unknown;
  async function* untilFault(): AsyncGenerator<Buffer> {
    try {
      yield* unpacked(upload);
    } catch (error) {
      fault = error;
    }
  }
  const bytes = Readable.from(untilFault(), { objectMode: false });
  try {
    for await (const text of bytes.pipe(new DecodeStream({ transportLayerEncodingLabel: encoding }))) {
      yield text;
      // What gzip has unpacked arrives with no wait for the network, in which other requests would get their turn.
      await nextTurn();
    }
  } finally {
    bytes.destroy();
  }
  if (fault) throw fault;
}
