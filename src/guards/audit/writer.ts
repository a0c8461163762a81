import { setImmediate } from 'node:timers/promises';
import type { CompiledQuery, Kysely } from 'kysely';
import { messageOf } from '../../core/errors.ts';
import type { Log } from '../../core/log.ts';
import type { Store } from '../../store/store.ts';

import { type AuditRow, type AuditTables, auditSchema, idRange } from './table.ts';

export interface WriterOptions {
  store: Store;
  log: Log;
  /** How long a record is kept, in milliseconds. By default 30 days. */
  retention?(): number;
  /** By default a million. */
  maxRows?: number;
}

/** `id` is set as the row is written. `replaces` is the `started` row of the same call. */
export type Entry = AuditRow & { replaces?: number };

const DELAY_MS = 50;
const RETRY_MS = 5000;
const BATCH_ROWS = 1024;
/** What is held while the store cannot be written. */
const MAX_WAITING = 20_000;
const INSERT_SIZES = [64, 8, 1];
const PRUNE_ROWS = 4096;
const PRUNE_EVERY_MS = 60_000;
const THIRTY_DAYS = 30 * 86_400_000;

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

/** Writes the audit log in batches, and keeps it within its limits. */
export class AuditWriter {
  readonly #options: WriterOptions;
  readonly #inserts = new Map<number, CompiledQuery>();
  #advance: CompiledQuery | undefined;
  #waiting: Entry[] = [];
  #urgent: Entry[] = [];
  #timer: NodeJS.Timeout | undefined;
  #lastFlush: Promise<unknown> = Promise.resolve();
  #nextFlush: Promise<void> | undefined;
  #pruning: Promise<void> | undefined;
  #pruned = { time: 0, id: 0 };
  #lost = 0;
  #isFailing = false;
  #isClosed = false;

  constructor(options: WriterOptions) {
    this.#options = options;
  }

  /** Written within 100 ms. */
  add(entry: Entry): void {
    if (this.#waiting.length >= MAX_WAITING) this.#lost++;
    else this.#waiting.push(entry);
    if (this.#waiting.length >= BATCH_ROWS && !this.#isFailing) this.#flushQuietly();
    else this.#timer ??= setTimeout(() => this.#flushQuietly(), DELAY_MS);
  }

  /** Resolves once the entry is committed. Calls that come together share a transaction. */
  commit(entry: Entry): Promise<void> {
    this.#urgent.push(entry);
    return this.#flush();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#lastFlush;
    if (this.#waiting.length > 0) await this.#flushQuietly();
    await this.#pruning;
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
    const waiting = this.#waiting;
    const entries = waiting.concat(this.#urgent);
    clearTimeout(this.#timer);
    [this.#waiting, this.#urgent, this.#timer, this.#nextFlush] = [[], [], undefined, undefined];
    if (entries.length === 0) return;
    try {
      const db = await store.open(auditSchema);
      const last = await db.transaction().execute(async (transaction) => {
        // Nobody waits for the others.
        if (entries.length === waiting.length) await store.skipSync(transaction);
        return this.#insert(transaction, entries);
      });
      if (this.#lost > 0) log.error('Records of the audit log were lost', { count: this.#lost });
      [this.#isFailing, this.#lost] = [false, 0];
      this.#pruneIfDue(db, last);
    } catch (error) {
      if (!this.#isFailing) log.error('The audit log cannot be written', { reason: messageOf(error) });
      this.#isFailing = true;
      this.#waiting = waiting.concat(this.#waiting);
      this.#timer ??= setTimeout(() => this.#flushQuietly(), RETRY_MS).unref();
      throw error;
    }
  }

  /** Gives the last id that it used. */
  async #insert(db: Kysely<AuditTables>, entries: Entry[]): Promise<number> {
    this.#advance ??= advanceCounter(db);
    const { rows } = await db.executeQuery<{ last: number }>({
      ...this.#advance,
      parameters: [1, entries.length],
    });
    const last = Number(rows[0]?.last);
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
      const blank = Object.fromEntries(COLUMNS.map((column) => [column, ''])) as unknown as AuditRow;
      query = db.insertInto('audit').values(Array(size).fill(blank)).compile();
      this.#inserts.set(size, query);
    }
    return query;
  }

  #pruneIfDue(db: Kysely<AuditTables>, last: number): void {
    const { log, maxRows = 1_000_000 } = this.#options;
    const isDue =
      last - this.#pruned.id >= Math.min(PRUNE_ROWS, maxRows / 100) ||
      Date.now() - this.#pruned.time > PRUNE_EVERY_MS;
    if (!isDue || this.#pruning) return;
    this.#pruned = { time: Date.now(), id: last };
    this.#pruning = this.#prune(db, last - maxRows)
      .catch((error: unknown) => log.warn('Old audit records were not removed', { reason: messageOf(error) }))
      .finally(() => {
        this.#pruning = undefined;
      });
  }

  async #prune(db: Kysely<AuditTables>, lastSurplus: number): Promise<void> {
    const oldest = Date.now() - (this.#options.retention?.() ?? THIRTY_DAYS);
    do {
      const { first } = await idRange(db);
      const { numDeletedRows } = await db
        .deleteFrom('audit')
        .where('id', '<', first + 2 * PRUNE_ROWS)
        .where((row) => row.or([row('id', '<=', lastSurplus), row('time', '<', oldest)]))
        .executeTakeFirstOrThrow();
      if (numDeletedRows === 0n) return;
      await setImmediate();
    } while (!this.#isClosed);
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
