import { CompiledQuery, Kysely, sql } from 'kysely';
import type { Engine } from '../engine.ts';
import { sqliteDialect } from './dialect.ts';

export function sqliteEngine(file: string): Engine {
  const db = new Kysely<unknown>({ dialect: sqliteDialect(file) });
  return {
    db,
    async run(text, values = []) {
      const query = CompiledQuery.raw(text, [...values]);
      const { rows, numAffectedRows } = await db.executeQuery<Record<string, unknown>>(query);
      return { rows, rowCount: Number(numAffectedRows ?? rows.length) };
    },
    async hasTable(reader, name) {
      const { rows } = await sql`select 1 from sqlite_schema where name = ${name}`.execute(reader);
      return rows.length > 0;
    },
    // Every transaction already holds the lock on the whole file.
    async lockLayout() {},
    close: () => db.destroy(),
  };
}
