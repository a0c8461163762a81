import type { Kysely } from 'kysely';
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
  run(text: string, values?: readonly unknown[]): Promise<RawResult>;
  hasTable(db: Kysely<unknown>, name: string): Promise<boolean>;
  /** Keeps other processes from changing the tables until the transaction ends. */
  lockLayout(transaction: Kysely<unknown>): Promise<void>;
  close(): Promise<void>;
}
