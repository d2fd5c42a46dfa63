// Streams a file's rows into the store in batches. Several are in flight, so that Node and Redis work at the same time.
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { giveWay, isTurnOver } from '../../../shared/domain/common/turns.ts';
import type { SkipReason } from '../../../shared/domain/readers/transfer.ts';
import { explainRedisFault } from '../../../shared/store/redis/faults.ts';
import { BrokenFile, type FileRow, faultyRow, type Values } from './read/row.ts';
import type { Piece, Scratch } from './scratch.ts';
import type { FilePosition, ImportTally } from './tally.ts';

/** One batch holds Redis, and then this process, for a few milliseconds. */
const BATCH_ROWS = 500;
/** Its command then fits a socket's buffer, so Redis gets all of it while this process is busy with the next. */
const BATCH_CHARACTERS = 190_000;
const BATCHES_IN_FLIGHT = 8;

/** What becomes of one device or user: changes to the store, a reason to skip it, or both. */
export interface Ruling<Change> {
  /** The result of the last one is counted. */
  changes?: Change[];
  /** The device or user that they are about. Changes with one key take effect in the file's order. */
  key?: string;
  skip?: SkipReason;
  detail?: string;
}

/** What is particular to one kind of import. */
export interface Importer<Change, Result> {
  /** A `SalvoError` makes the row invalid. */
  judge(values: Values, row: FileRow): Iterable<Ruling<Change>>;
  write(changes: Change[]): Promise<Result[]>;
  /** Called in the file's order, for each ruling that has changes. */
  count(place: FilePosition, ruling: Ruling<Change>, result: Result): void;
  /** Whether a later row could show that those so far should not be stored. */
  mayRefuse?(): boolean;
  /** Why no more is to be stored. The rest is still judged, and `isWhole` says that all of the file has been. */
  refusal?(isWhole: boolean): SalvoError | undefined;
}

type Batch<Change> = (FilePosition & { ruling: Ruling<Change> })[];

type Turns = Map<string | undefined, number>;

interface InFlight<Change, Result> {
  batch: Batch<Change>;
  /** One for each change. */
  results: Promise<Result[]>;
  isDone: boolean;
}

export function invalid(error: unknown): Ruling<never> {
  if (!(error instanceof SalvoError)) throw error;
  return { skip: 'invalid', detail: error.message };
}

export class Batches<Change, Result> {
  private readonly importer: Importer<Change, Result>;
  private readonly tally: ImportTally;
  private readonly scratch: Scratch;
  private readonly assertMayWrite: () => Promise<void>;
  private readonly inFlight: InFlight<Change, Result>[] = [];
  private turns = 0;
  /** The last batch that had each key. The older map is dropped once none of its batches can be in flight. */
  private lastTurns: [recent: Turns, older: Turns] = [new Map(), new Map()];
  private batch: Batch<Change> = [];
  private batchSize = 0;
  /** Nothing of a file is stored while it may yet be refused. */
  private readonly held: Piece[] = [];
  /** Once a batch has been denied, so is each later one. */
  private allowed: Promise<unknown> = Promise.resolve();
  /** Why the file could not be read to its end. */
  private breakage: string | undefined;
  private readLine = 0;
  /** Everything up to here is stored and counted. */
  private doneLine = 0;
  private sentLine = 0;

  constructor(
    importer: Importer<Change, Result>,
    tally: ImportTally,
    scratch: Scratch,
    assertMayWrite: () => Promise<void>,
  ) {
    this.importer = importer;
    this.tally = tally;
    this.scratch = scratch;
    this.assertMayWrite = assertMayWrite;
  }

  async run(rows: AsyncIterable<FileRow[]>): Promise<void> {
    try {
      for await (const some of this.toTheEnd(rows)) {
        for (const row of some) {
          this.readLine = row.line;
          for (const ruling of this.rulingsOn(row)) if (this.add(row, ruling)) await this.close(false);
          // Redis's replies and other imports need their turn, and a row full of faults costs more than its size shows.
          if (isTurnOver()) await giveWay();
        }
      }
      await this.close(true);
      await this.countDownTo(0);
    } catch (error) {
      // The connection closes after this, and no batch is to be left half written.
      await Promise.allSettled(this.inFlight.map(({ results }) => results));
      throw this.withProgress(error);
    }
    const refusal = this.refusal(true);
    if (refusal) throw new SalvoError(refusal.code, `${refusal.message} Nothing was imported.`);
  }

  /** What came of an import that did not get through its file, for the audit log. */
  earlyEnd(): string {
    if (this.sentLine === 0) return 'Refused, with nothing stored';
    return `Stopped after line ${this.doneLine}, with ${this.tally.summary()}`;
  }

  private refusal(isAtEnd: boolean): SalvoError | undefined {
    const { importer, breakage } = this;
    const refusal = importer.refusal?.(isAtEnd && !breakage);
    if (refusal || !breakage || !importer.mayRefuse?.()) return refusal;
    return new SalvoError('invalid-input', `${breakage} Only the whole file can show which apps it has.`);
  }

  /** A file that breaks off ends with a faulty row. */
  private async *toTheEnd(rows: AsyncIterable<FileRow[]>): AsyncGenerator<FileRow[]> {
    try {
      yield* rows;
    } catch (error) {
      if (!(error instanceof BrokenFile)) throw error;
      const line = error.line ?? this.readLine;
      this.breakage = `Reading stopped at line ${line}: ${error.message}.`;
      this.tally.report.incomplete = `${this.breakage} The rest was not imported.`;
      yield [faultyRow(line, error.message)];
    }
  }

  private *rulingsOn(row: FileRow): Generator<Ruling<Change>> {
    try {
      if (row.values) yield* this.importer.judge(row.values, row);
      else yield { skip: 'invalid', detail: row.fault };
    } catch (error) {
      yield invalid(error);
    }
  }

  /** Whether the batch is now full. */
  private add({ line, record, size }: FileRow, ruling: Ruling<Change>): boolean {
    this.batchSize += size;
    return this.batch.push({ line, record, ruling }) >= BATCH_ROWS || this.batchSize >= BATCH_CHARACTERS;
  }

  private async close(isLast: boolean): Promise<void> {
    const { importer, scratch, batch, held } = this;
    [this.batch, this.batchSize] = [[], 0];
    if (this.refusal(isLast)) return;
    if (!isLast && !this.tally.report.dryRun && importer.mayRefuse?.()) {
      await this.assertMayWrite();
      held.push(scratch.add(Buffer.from(JSON.stringify(batch))));
      return;
    }
    for (const piece of held.splice(0)) await this.send(JSON.parse(scratch.read(piece).toString()));
    await this.send(batch);
  }

  private async send(batch: Batch<Change>): Promise<void> {
    const turn = this.turns++;
    if (turn % BATCHES_IN_FLIGHT === 0) this.lastTurns = [new Map(), this.lastTurns[0]];
    const [recent, older] = this.lastTurns;
    const changes: Change[] = [];
    // A batch applies its own changes in order, so it need wait only for the last earlier one that shares a key.
    let awaited = turn - BATCHES_IN_FLIGHT;
    for (const { ruling } of batch) {
      if (!ruling.changes) continue;
      for (const change of ruling.changes) changes.push(change);
      const last = recent.get(ruling.key) ?? older.get(ruling.key) ?? awaited;
      if (last < turn) awaited = Math.max(awaited, last);
      recent.set(ruling.key, turn);
    }
    await this.countDownTo(turn - awaited - 1);
    this.allowed = Promise.all([this.allowed, this.assertMayWrite()]);
    const results = this.allowed.then(() => {
      this.sentLine = batch.at(-1)?.line ?? this.sentLine;
      return this.importer.write(changes);
    });
    const sent = { batch, results, isDone: false };
    // A failure is met when this batch's turn comes to be counted.
    results.catch(() => {}).then(() => Object.assign(sent, { isDone: true }));
    this.inFlight.push(sent);
    await giveWay();
  }

  /** Also counts what is done already, so that its rows are dropped before the collector has to copy them. */
  private async countDownTo(left: number): Promise<void> {
    while (this.inFlight.length > left || this.inFlight[0]?.isDone) {
      const { batch, results: pending } = this.inFlight.shift() as InFlight<Change, Result>;
      const results = await pending;
      let last = -1;
      for (const entry of batch) {
        const { ruling } = entry;
        last += ruling.changes?.length ?? 0;
        if (ruling.changes) this.importer.count(entry, ruling, results[last] as Result);
        else this.tally.skip(entry, ruling.skip ?? 'invalid', ruling.detail);
        this.doneLine = entry.line;
      }
    }
  }

  private progress(): string {
    if (this.tally.report.dryRun) return `The dry run stopped after line ${this.doneLine}, and wrote nothing.`;
    return `The import stopped after line ${this.doneLine}, with ${this.tally.summary()}. Those rows stay stored.`;
  }

  private withProgress(error: unknown): unknown {
    const fault = error instanceof SalvoError ? error : explainRedisFault(error);
    if (!fault) return error;
    const cause = fault !== error && fault.code === 'unavailable' ? 'Redis is not answering.' : fault.message;
    const isInDoubt = this.sentLine > this.doneLine && !this.tally.report.dryRun;
    const doubt = isInDoubt ? ` Some up to line ${this.sentLine} may be stored too.` : '';
    return new SalvoError(
      fault.code,
      `${cause} ${this.progress()}${doubt} Run it again with the same file: nothing is stored twice.`,
    );
  }
}
