import { Kysely, type QueryExecutorProvider, sql } from 'kysely';
import type { Log } from '../../core/log.ts';
import type { PostgresAddress } from '../address.ts';
import type { Engine } from '../engine.ts';
import { postgresDialect } from './dialect.ts';
import { Pool } from './pool.ts';
import { type Receiver, Relay } from './relay.ts';

export function postgresEngine(address: PostgresAddress, receiver: Receiver, log: Log | undefined): Engine {
  const pool = new Pool(address, log);
  const relay = new Relay(pool, address.schema, receiver);

  async function lock(transaction: QueryExecutorProvider, name: string): Promise<void> {
    const key = `mcpwright ${address.schema} ${name}`;
    await sql`select pg_advisory_xact_lock(hashtextextended(${key}, 0))`.execute(transaction);
  }

  return {
    db: new Kysely({ dialect: postgresDialect(pool) }),
    relay,
    run: (text, values) => pool.run(text, values),

    async tableNames(db) {
      const { rows } = await sql<{ name: string }>`select tablename as name from pg_tables
        where schemaname = ${address.schema}`.execute(db);
      return rows.map(({ name }) => name);
    },

    lock,

    // The disk is the server's, and asking would cost a round trip.
    async skipSync() {},

    async lockLayout(transaction) {
      await lock(transaction, 'layout');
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
