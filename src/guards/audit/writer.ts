import { randomInt } from 'node:crypto';
import type { CompiledQuery, Kysely } from 'kysely';
import { messageOf } from '../../core/errors.ts';
import type { Store } from '../../store/store.ts';
import { Pruner, type PrunerOptions } from './pruner.ts';
import { type AuditRow, type AuditTables, auditSchema } from './table.ts';

export interface WriterOptions extends PrunerOptions {
  store: Store;
}

/** `id` is set as the row is written. `replaces` is the `started` row of the same call. */
export type Entry = AuditRow & { replaces?: number };

/** `last` is the highest id. Somebody waits for each of `urgent`, and `count` others go before them. */
interface Batch {
  last: number;
  count: number;
  urgent: Entry[];
}

const DELAY_MS = 50;
const RETRY_MS = 5000;
const BATCH_ROWS = 1024;
/** What is held while the store cannot be written. */
const MAX_WAITING = 20_000;
const INSERT_SIZES = [64, 8, 1];

const COLUMNS = [
  'id',
  'time',
  'duration',
  'outcome',
  'name',
  'caller',
  'server',
  'method',
  'connection',
  'client',
  'code',
  'arguments',
  'result',
] as const;

/** Writes the audit log in batches, and each record exactly once. */
export class AuditWriter {
  readonly #options: WriterOptions;
  readonly #pruner: Pruner;
  readonly #id = randomInt(2 ** 47);
  readonly #inserts = new Map<number, CompiledQuery>();
  #advance: CompiledQuery | undefined;
  /** An entry stays here until it is known to be in the store. The first `#writing` are on their way. */
  readonly #waiting: Entry[] = [];
  #writing = 0;
  #urgent: Entry[] = [];
  /** Its commit was sent, and has not been confirmed. */
  #inDoubt: Batch | undefined;
  #timer: NodeJS.Timeout | undefined;
  #lastFlush: Promise<unknown> = Promise.resolve();
  #nextFlush: Promise<void> | undefined;
  #lost = 0;
  #isFailing = false;

  constructor(options: WriterOptions) {
    this.#options = options;
    this.#pruner = new Pruner(options);
  }

  /** No further call may run on the promise that its record is written later. */
  get isFull(): boolean {
    return this.#waiting.length >= MAX_WAITING;
  }

  /** Written within 100 ms. A call that ran is never dropped. */
  add(entry: Entry): void {
    if (this.#isFailing && this.isFull && entry.outcome === 'refused') this.#lost++;
    else this.#waiting.push(entry);
    if (this.#waiting.length - this.#writing >= BATCH_ROWS && !this.#isFailing) this.#flushQuietly();
    else this.#timer ??= setTimeout(() => this.#flushQuietly(), DELAY_MS);
  }

  /** Resolves once the entry is committed, as the row that its ending replaces. Calls that come together share that. */
  commit(entry: Entry): Promise<void> {
    this.#urgent.push(entry);
    return this.#flush();
  }

  async close(): Promise<void> {
    await this.#lastFlush;
    if (this.#waiting.length > 0) await this.#flushQuietly();
    const count = this.#waiting.length + this.#lost;
    if (this.#isFailing) this.#options.log.error('Records of the audit log were lost', { count });
    await this.#pruner.close();
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #flushQuietly(): Promise<void> {
    return this.#flush().catch(() => {});
  }

  #flush(): Promise<void> {
    if (!this.#nextFlush) {
      this.#nextFlush = this.#lastFlush.then(() => this.#writeWaiting());
      this.#lastFlush = this.#nextFlush.catch(() => {});
    }
    return this.#nextFlush;
  }

  async #writeWaiting(): Promise<void> {
    const { store, log } = this.#options;
    const urgent = this.#urgent;
    clearTimeout(this.#timer);
    [this.#writing, this.#urgent, this.#timer, this.#nextFlush] = [
      this.#waiting.length,
      [],
      undefined,
      undefined,
    ];
    if (this.#writing + urgent.length === 0) return;
    try {
      const db = await store.open(auditSchema);
      if (this.#inDoubt) await this.#settleDoubt(db, this.#inDoubt);
      const batch = await db.transaction().execute(async (transaction) => {
        if (urgent.length === 0) await store.skipSync(transaction);
        const count = this.#writing;
        const last = await this.#insert(transaction, this.#waiting.slice(0, count).concat(urgent));
        this.#inDoubt = { last, count, urgent };
        return this.#inDoubt;
      });
      this.#confirm(batch);
      if (this.#lost > 0) log.error('Refused calls are missing from the audit log', { count: this.#lost });
      [this.#isFailing, this.#lost] = [false, 0];
      this.#pruner.runIfDue(db, batch.last);
    } catch (error) {
      if (!this.#isFailing) log.error('The audit log cannot be written', { reason: messageOf(error) });
      this.#isFailing = true;
      this.#timer ??= setTimeout(() => this.#flushQuietly(), RETRY_MS).unref();
      throw error;
    }
  }

  #confirm({ count, urgent }: Batch): void {
    this.#waiting.splice(0, count);
    this.#writing -= count;
    for (const entry of urgent) entry.replaces = entry.id;
    this.#inDoubt = undefined;
  }

  /** A commit whose connection dropped may have gone through. If not, another writer may have its ids by now. */
  async #settleDoubt(db: Kysely<AuditTables>, batch: Batch): Promise<void> {
    // The batch holds the counter until it has ended one way or the other.
    await this.#takeIds(db, 0);
    const own = db.selectFrom('audit').where((where) => where.and({ id: batch.last, writer: this.#id }));
    if (await own.select('id').executeTakeFirst()) this.#confirm(batch);
    this.#inDoubt = undefined;
  }

  /** Gives the last of them. */
  async #takeIds(db: Kysely<AuditTables>, count: number): Promise<number> {
    this.#advance ??= advanceCounter(db);
    const { rows } = await db.executeQuery<{ last: number }>({ ...this.#advance, parameters: [1, count] });
    return Number(rows[0]?.last);
  }

  /** Gives the last id that it used. */
  async #insert(db: Kysely<AuditTables>, entries: Entry[]): Promise<number> {
    const last = await this.#takeIds(db, entries.length);
    for (let next = 0; next < entries.length; ) {
      const size = INSERT_SIZES.find((rows) => rows <= entries.length - next) ?? 1;
      const parameters: unknown[] = [];
      const replaced: number[] = [];
      for (const entry of entries.slice(next, next + size)) {
        entry.id = last - entries.length + ++next;
        for (const column of COLUMNS) parameters.push(entry[column]);
        if (entry.replaces) replaced.push(entry.replaces);
      }
      await db.executeQuery({ ...this.#insertOf(db, size), parameters });
      if (replaced.length > 0) await db.deleteFrom('audit').where('id', 'in', replaced).execute();
    }
    return last;
  }

  /** Building a query takes longer than running it, so each size is built once. */
  #insertOf(db: Kysely<AuditTables>, size: number): CompiledQuery {
    let query = this.#inserts.get(size);
    if (!query) {
      const blank = Object.fromEntries(COLUMNS.map((column) => [column, '']));
      query = db
        .insertInto('audit')
        .values((row) => Array(size).fill({ ...blank, writer: row.lit(this.#id) }))
        .compile();
      this.#inserts.set(size, query);
    }
    return query;
  }
}

/** Its parameters are the counter's id and the number of ids to take. */
function advanceCounter(db: Kysely<AuditTables>): CompiledQuery {
  return db
    .insertInto('audit_counter')
    .values({ id: 1, last: 0 })
    .onConflict((conflict) =>
      conflict
        .column('id')
        .doUpdateSet((row) => ({ last: row('audit_counter.last', '+', row.ref('excluded.last')) })),
    )
    .returning('last')
    .compile();
}
