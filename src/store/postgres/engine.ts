import { Kysely, sql } from 'kysely';
import type { Log } from '../../core/log.ts';
import type { PostgresAddress } from '../address.ts';
import type { Engine } from '../engine.ts';
import { postgresDialect } from './dialect.ts';
import { Pool } from './pool.ts';
import { type Receiver, Relay } from './relay.ts';

export function postgresEngine(address: PostgresAddress, receiver: Receiver, log: Log | undefined): Engine {
  const pool = new Pool(address, log);
  const relay = new Relay(pool, address.schema, receiver);
  return {
    db: new Kysely({ dialect: postgresDialect(pool) }),
    relay,
    run: (text, values) => pool.run(text, values),

    async hasTable(db, name) {
      const { rows } = await sql`select from pg_tables
        where schemaname = ${address.schema} and tablename = ${name}`.execute(db);
      return rows.length > 0;
    },

    async lockLayout(transaction) {
      const name = `mcpwright ${address.schema}`;
      await sql`select pg_advisory_xact_lock(hashtextextended(${name}, 0))`.execute(transaction);
      // "if not exists" would ask for the right to create schemas even where an administrator made this one.
      const { rows } = await sql`select from pg_namespace where nspname = ${address.schema}`.execute(
        transaction,
      );
      if (rows.length === 0) await transaction.schema.createSchema(address.schema).execute();
    },

    async close() {
      await Promise.all([relay.close(), pool.close()]);
    },
  };
}
