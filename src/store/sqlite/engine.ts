import { CompiledQuery, Kysely, sql } from 'kysely';
import type { Engine } from '../engine.ts';
import { SKIP_SYNC, sqliteDialect } from './dialect.ts';

export function sqliteEngine(file: string): Engine {
  const db = new Kysely<unknown>({ dialect: sqliteDialect(file) });
  return {
    db,
    header: {
      read: async (reader) =>
        (await sql<{ user_version: number }>`pragma user_version`.execute(reader)).rows[0]?.user_version ?? 0,
      write: (transaction, format) => sql`pragma user_version = ${sql.lit(format)}`.execute(transaction),
    },
    async run(text, values = []) {
      const query = CompiledQuery.raw(text, [...values]);
      const { rows, numAffectedRows } = await db.executeQuery<Record<string, unknown>>(query);
      return { rows, rowCount: Number(numAffectedRows ?? rows.length) };
    },
    async tableNames(reader) {
      const { rows } = await sql<{ name: string }>`select name from sqlite_schema
        where type = 'table' and name not glob 'sqlite_*' order by rowid`.execute(reader);
      return rows.map(({ name }) => name);
    },
    skipSync: (transaction) => transaction.getExecutor().executeQuery(SKIP_SYNC),
    // Every transaction already holds the lock on the whole file.
    async lock() {},
    async lockLayout() {},
    close: () => db.destroy(),
  };
}
