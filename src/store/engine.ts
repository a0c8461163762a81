import type { Kysely, QueryExecutorProvider } from 'kysely';
import type { Relay } from './postgres/relay.ts';

export interface RawResult {
  rows: Record<string, unknown>[];
  rowCount: number | null;
}

/** The little that differs between SQLite and PostgreSQL. */
export interface Engine {
  db: Kysely<unknown>;
  /** Reaches the other processes, where the engine can. */
  relay?: Relay;
  /** A number in the file's header, where other programs look for the version. */
  header?: {
    read(db: Kysely<unknown>): Promise<number>;
    write(transaction: Kysely<unknown>, format: number): Promise<unknown>;
  };
  run(text: string, values?: readonly unknown[]): Promise<RawResult>;
  tableNames(db: Kysely<unknown>): Promise<string[]>;
  lock(transaction: QueryExecutorProvider, name: string): Promise<void>;
  skipSync(transaction: QueryExecutorProvider): Promise<unknown>;
  /** Keeps other processes from changing the tables until the transaction ends. */
  lockLayout(transaction: Kysely<unknown>): Promise<void>;
  close(): Promise<void>;
}
