import { closeSync, existsSync, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync, type StatementSyncInstance } from '@photostructure/sqlite';
import {
  CompiledQuery,
  type DatabaseConnection,
  type Dialect,
  type Driver,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from 'kysely';
import { messageOf, type ToolError } from '../../core/errors.ts';
import { MiB } from '../../core/limits.ts';
import { LOCK_LIMIT_MS, refuseNul, storeError } from '../errors.ts';
import { LogSync } from './log-sync.ts';

const IN_MEMORY = ':memory:';

/** Not for SQLite: it tells the connection that its transaction need not be brought to the disk. */
export const SKIP_SYNC = CompiledQuery.raw('skip sync');

const READS = /^\s*(select|pragma)\b/i;
const MAX_CACHED_STATEMENTS = 500;
/** A larger file takes too long to check at each start; SQLite reports its damage when it gets there. */
const MAX_CHECKED_BYTES = 16 * MiB;
// The driver gives some of its errors no result code, so SQLite's own fixed wording tells them apart.
const BUSY = /database is locked/;
const DAMAGED = /disk image is malformed|file is not a database|malformed database schema/;
const UNWRITABLE = /readonly database|disk I\/O error|disk is full|unable to open database/;

/** Kysely on one SQLite connection, which waits for other processes without blocking the event loop. */
export function sqliteDialect(file: string): Dialect {
  return {
    createAdapter: () => new SqliteAdapter(),
    createDriver: () => new SqliteDriver(file),
    createIntrospector: (db) => new SqliteIntrospector(db),
    createQueryCompiler: () => new SqliteQueryCompiler(),
  };
}

class SqliteDriver implements Driver {
  readonly #file: string;
  #connection: SqliteConnection | undefined;
  #lastTurn: Promise<void> = Promise.resolve();
  #endTurn: (() => void) | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  async init(): Promise<void> {
    this.#connection = await SqliteConnection.open(this.#file);
  }

  async acquireConnection(): Promise<DatabaseConnection> {
    const earlier = this.#lastTurn;
    let endTurn: (() => void) | undefined;
    this.#lastTurn = new Promise((resolve) => {
      endTurn = resolve;
    });
    await earlier;
    this.#endTurn = endTurn;
    return this.#connection as SqliteConnection;
  }

  /** Kysely waits for this before it gives a result, while the next query has its turn. */
  async releaseConnection(): Promise<void> {
    this.#endTurn?.();
    await this.#connection?.makeDurable();
  }

  // A deferred transaction that reads and then writes fails when another process wrote in between.
  async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw('begin immediate'));
  }

  async commitTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw('commit'));
  }

  async rollbackTransaction(): Promise<void> {
    this.#connection?.rollback();
  }

  async destroy(): Promise<void> {
    await this.#lastTurn;
    // Nothing is lost when this fails: the next process reads the -wal file.
    await this.#connection?.checkpoint().catch(() => {});
    await this.#connection?.close();
  }
}

class SqliteConnection implements DatabaseConnection {
  readonly #db: InstanceType<typeof DatabaseSync>;
  readonly #statements = new Map<string, { statement: StatementSyncInstance; givesRows: boolean }>();
  /** Once damage is seen, nothing more is written. */
  #damage: ToolError | undefined;
  #log: LogSync | undefined;
  #hasWritten = false;
  #skipsSync = false;

  private constructor(file: string) {
    this.#db = new DatabaseSync(file);
  }

  static async open(file: string): Promise<SqliteConnection> {
    let connection: SqliteConnection;
    try {
      if (file !== IN_MEMORY && !existsSync(file)) {
        mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
        closeSync(openSync(file, 'a', 0o600));
      }
      connection = new SqliteConnection(file);
    } catch (cause) {
      throw cannotWrite(cause);
    }
    const pragma = (text: string) =>
      connection.executeQuery<Record<string, unknown>>(CompiledQuery.raw(`pragma ${text}`));
    try {
      if (file !== IN_MEMORY && statSync(file).size <= MAX_CHECKED_BYTES) {
        const verdict = (await pragma('quick_check(1)')).rows[0]?.quick_check;
        if (verdict !== 'ok') throw damaged(verdict);
      }
      if ((await pragma('journal_mode = wal')).rows[0]?.journal_mode === 'wal') {
        await pragma('synchronous = normal');
        // SQLite follows a link to the file, and keeps the log beside its target.
        connection.#log = new LogSync(`${(await pragma('database_list')).rows[0]?.file}-wal`);
      }
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  async executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
    if (query === SKIP_SYNC) {
      this.#skipsSync = true;
      return { rows: [] };
    }
    for (let waited = 0, pause = 1; ; waited += pause, pause = Math.min(pause * 2, 20)) {
      if (this.#damage) throw this.#damage;
      try {
        return this.#run(query);
      } catch (cause) {
        if (!BUSY.test(messageOf(cause)) || waited > LOCK_LIMIT_MS) throw this.#explain(cause);
      }
      await sleep(pause * (0.5 + Math.random()));
    }
  }

  streamQuery(): never {
    throw new Error('The store does not stream. Read in pages.');
  }

  rollback(): void {
    // SQLite has already rolled back after some errors, such as a full disk.
    if (this.#db.isTransaction) this.#db.exec('rollback');
  }

  /** The driver's close leaves recent writes in the -wal file, and a copy of store.db alone would lack them. */
  async checkpoint(): Promise<void> {
    if (this.#damage) return;
    const { rows } = await this.executeQuery<{ changes: number }>(
      CompiledQuery.raw('select total_changes() as changes'),
    );
    if (rows[0]?.changes) await this.executeQuery(CompiledQuery.raw('pragma wal_checkpoint(truncate)'));
  }

  makeDurable(): Promise<void> | undefined {
    const isNeeded = this.#hasWritten && !this.#skipsSync;
    this.#hasWritten = false;
    this.#skipsSync = false;
    if (!isNeeded) return undefined;
    return this.#log?.flush().catch((cause: unknown) => Promise.reject(cannotWrite(cause)));
  }

  async close(): Promise<void> {
    await this.#log?.close();
    this.#db.close();
  }

  #run<Row>({ sql, parameters }: CompiledQuery): QueryResult<Row> {
    refuseNul(parameters);
    let prepared = this.#statements.get(sql);
    if (!prepared) {
      if (this.#statements.size >= MAX_CACHED_STATEMENTS) this.#statements.clear();
      const statement = this.#db.prepare(sql);
      prepared = { statement, givesRows: statement.columns().length > 0 };
      this.#statements.set(sql, prepared);
    }
    this.#hasWritten ||= !READS.test(sql);
    if (prepared.givesRows) return { rows: prepared.statement.all(...parameters) };
    return { rows: [], numAffectedRows: BigInt(prepared.statement.run(...parameters).changes) };
  }

  #explain(cause: unknown): unknown {
    const message = messageOf(cause);
    if (DAMAGED.test(message)) {
      this.#damage = damaged(cause);
      return this.#damage;
    }
    if (BUSY.test(message)) {
      return storeError('is locked by another process', 'Try again shortly.', { cause, retryable: true });
    }
    return UNWRITABLE.test(message) ? cannotWrite(cause) : cause;
  }
}

function damaged(cause: unknown): ToolError {
  const hint =
    'It was left as it is. Restore store.db in the data folder from a backup, or move it away with its -wal and -shm files to start afresh.';
  return storeError('is damaged', hint, { cause });
}

function cannotWrite(cause: unknown): ToolError {
  const hint = 'Check the free space and permissions of the data folder, or set MCPWRIGHT_HOME to another.';
  return storeError('cannot be written', hint, { cause });
}
