import type { Json } from '../../core/json.ts';

export type Dialect = 'sqlite' | 'postgres' | 'mysql';
export type Value = string | number | boolean | null;

export interface Caps {
  rows: number;
  /** Of the rows as JSON. */
  bytes: number;
}

export interface Statement {
  sql: string;
  params: Value[];
  caps: Caps;
  /** When given, the statement may read no other table or view. */
  allowed?: string[] | undefined;
}

export interface Rows {
  columns: string[];
  /** Arrays, since column names can repeat. */
  rows: Json[][];
  truncated: boolean;
}

/** One read-only connection, running one statement at a time and keeping nothing from it. */
export interface Session {
  isOpen(): boolean;
  run(statement: Statement): Promise<Rows>;
  /** Also stops a running statement in the engine. Never fails. */
  close(): Promise<void>;
}

/** Queries over all that the role can see, outside the system's own schemas. */
export interface CatalogSql {
  /** `table_name`, `kind`, `remark` and `full_name`, with the schema. */
  tables: string;
  /** `table_name`, `place`, `name`, `type`, `is_nullable`, `is_key`, `default_value` and `remark`. */
  columns: string;
  /** `table_name`, `key_name`, `place`, `name`, `target_table` and `target_name`: a row for each column. */
  foreignKeys: string;
  /** `table_name`, `key_name`, `place`, `name` and `is_unique`: a row for each column. */
  indexes: string;
}

export interface Engine {
  catalog: CatalogSql;
  open(): Promise<Session>;
}

/** The engine's own timeout is a backstop, for when this process dies before it can stop a query. */
export const BACKSTOP_MS = 1000;
export const CONNECT_TIMEOUT_MS = 10_000;
