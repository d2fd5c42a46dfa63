// Bodies that are still arriving, and the memory that they share.
import type { Readable } from 'node:stream';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { JsonGauge } from './json-gauge.ts';

/** About what Node spends on a Buffer. Without it, a body that comes a byte at a time would be nearly free. */
const CHUNK_OVERHEAD_BYTES = 256;

const CROWDED = new SalvoError('unavailable', 'Too many unfinished requests are arriving at once. Try again.');
const CUT_OFF = new SalvoError('invalid-input', 'body: the connection closed before all of it had arrived.');

type Refuse = (reason: SalvoError) => void;

export interface Upload {
  text: string;
  /** How many JSON values it has. */
  values: number;
}

export class Uploads {
  private readonly maxBytes: number;
  /** The bytes of each unfinished body. The one that has been silent longest comes first. */
  private readonly held = new Map<Refuse, number>();
  private heldBytes = 0;

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
  }

  private release(refuse: Refuse): number {
    const bytes = this.held.get(refuse) ?? 0;
    this.held.delete(refuse);
    this.heldBytes -= bytes;
    return bytes;
  }

  /** Room is made at the cost of stalled bodies. Refusing new ones instead would let a few hold up everyone. */
  private hold(refuse: Refuse, moreBytes: number): void {
    const bytes = this.release(refuse) + moreBytes;
    this.held.set(refuse, bytes);
    this.heldBytes += bytes;
    while (this.heldBytes > this.maxBytes) this.held.keys().next().value?.(CROWDED);
  }

  /** Reads a JSON text of at most `limitBytes`. */
  read(payload: Readable, limitBytes: number, tooLarge: () => SalvoError): Promise<Upload> {
    return new Promise((resolve, reject) => {
      const gauge = new JsonGauge();
      const chunks: Buffer[] = [];
      let length = 0;

      const drop = (): void => {
        this.release(refuse);
        chunks.length = 0;
      };
      const refuse: Refuse = (reason) => {
        payload.off('data', onData).off('end', onEnd).off('close', onClose);
        drop();
        reject(reason);
      };
      const onData = (chunk: Buffer): void => {
        length += chunk.length;
        gauge.add(chunk);
        if (length > limitBytes) refuse(tooLarge());
        // What the gauge refuses is read to its end and dropped: many clients hear no answer while they send.
        else if (!gauge.refusal) {
          chunks.push(chunk);
          this.hold(refuse, chunk.length + CHUNK_OVERHEAD_BYTES);
        }
      };
      const onEnd = (): void => {
        if (gauge.refusal) reject(gauge.refusal);
        else resolve({ text: Buffer.concat(chunks).toString(), values: gauge.values });
        drop();
      };
      const onClose = (): void => {
        if (!payload.readableEnded) refuse(CUT_OFF);
      };

      if (payload.destroyed) refuse(CUT_OFF);
      else payload.on('data', onData).on('end', onEnd).on('close', onClose);
    });
  }
}
