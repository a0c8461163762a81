import type { Address } from './address.ts';
import { type Catalog, createCatalog } from './catalog.ts';
import type { Engine, Rows, Value } from './engine.ts';
import { createPool } from './pool.ts';
import type { Settings } from './settings.ts';
import { bind, singleStatement } from './sql-text.ts';

export interface Query {
  sql: string;
  params: Value[] | Record<string, Value>;
  /** The operator wrote it, so the allowlist of tables does not apply. */
  isTrusted: boolean;
}

export interface Connection extends Catalog {
  query(query: Query, signal: AbortSignal): Promise<Rows>;
  close(): Promise<void>;
}

export async function createConnection(address: Address, settings: Settings): Promise<Connection> {
  const { dialect } = address;
  const engine = await loadEngine(address, settings.timeout);
  const pool = createPool(engine, settings);
  const catalog = createCatalog(pool, engine.catalog, dialect, settings.tables);
  const caps = { rows: settings.maxRows, bytes: settings.maxBytes };

  return {
    ...catalog,
    async query({ sql, params, isTrusted }, signal) {
      const bound = bind(singleStatement(sql, dialect), params, dialect);
      const tables = settings.tables && !isTrusted ? await catalog.tables(signal) : undefined;
      return pool.run({ ...bound, caps, allowed: tables?.map(({ name }) => name) }, signal);
    },
    close: pool.close,
  };
}

async function loadEngine(address: Address, timeout: number): Promise<Engine> {
  if (address.dialect === 'sqlite') return (await import('./sqlite/session.ts')).sqlite(address.file);
  if (address.dialect === 'mysql') return (await import('./mysql/session.ts')).mysql(address.url, timeout);
  return (await import('./postgres/session.ts')).postgres(address.url, timeout);
}
