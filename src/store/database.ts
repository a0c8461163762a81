import { Kysely } from 'kysely';
import { sqliteDialect } from './sqlite.ts';

// A module of its own, so that Kysely and the native driver load on first use and not at start.
export function createDatabase(file: string): Kysely<unknown> {
  return new Kysely({ dialect: sqliteDialect(file) });
}
