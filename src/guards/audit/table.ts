import type { Kysely } from 'kysely';
import type { StoreSchema } from '../../store/store.ts';

/**
 * `started` is a call that changes something and has not ended, or whose process died.
 * `asked` is a round that ended in a question; the call goes on in a later record.
 */
export const OUTCOMES = ['ok', 'error', 'refused', 'asked', 'started'] as const;
export type AuditOutcome = (typeof OUTCOMES)[number];

export const MAX_LABEL_LENGTH = 200;
export const MAX_ARGUMENT_TOKENS = 1000;
export const MAX_RESULT_LENGTH = 500;

export interface AuditRow {
  /** Rises in the order that records were committed, across processes. */
  id: number;
  /** When the call began. */
  time: number;
  /** The texts from here to `code` have at most MAX_LABEL_LENGTH characters. */
  caller: string;
  client: string | null;
  connection: string;
  method: string;
  server: string;
  /** The tool, the prompt or the resource's URI. */
  name: string;
  outcome: AuditOutcome;
  code: string | null;
  /** JSON of about MAX_ARGUMENT_TOKENS at most. */
  arguments: string | null;
  /** At most MAX_RESULT_LENGTH characters. */
  result: string | null;
  /** Milliseconds, to three significant digits. */
  duration: number | null;
}

export interface AuditTables {
  /** `writer` is a random number for each process, by which it knows its own rows. */
  audit: AuditRow & { writer: number | null };
  /** One row, whose lock puts the writers in order. `retention` is the last that any server has set. */
  audit_counter: { id: number; last: number; retention: number | null };
}

// No index but the key: each would slow every call, and the queries walk ranges of ids.
export const auditSchema: StoreSchema<AuditTables> = {
  name: 'audit',
  migrations: [
    async (db) => {
      let table = db.schema
        .createTable('audit')
        // Only a key of the type "integer" is SQLite's own row id; PostgreSQL's integer would run out.
        .addColumn('id', db.getExecutor().adapter.supportsTransactionalDdl ? 'bigint' : 'integer', (column) =>
          column.primaryKey(),
        )
        .addColumn('time', 'bigint', (column) => column.notNull())
        .addColumn('duration', 'double precision');
      for (const name of ['outcome', 'name', 'caller', 'server', 'method', 'connection']) {
        table = table.addColumn(name, 'text', (column) => column.notNull());
      }
      for (const name of ['client', 'code', 'arguments', 'result']) table = table.addColumn(name, 'text');
      await table.execute();
      await db.schema
        .createTable('audit_counter')
        .addColumn('id', 'integer', (column) => column.primaryKey())
        .addColumn('last', 'bigint', (column) => column.notNull())
        .execute();
    },
    async (db) => {
      await db.schema.alterTable('audit').addColumn('writer', 'bigint').execute();
      await db.schema.alterTable('audit_counter').addColumn('retention', 'double precision').execute();
    },
  ],
};

/** The ids in use; `last` is 0 in an empty log. */
export async function idRange(db: Kysely<AuditTables>): Promise<{ first: number; last: number }> {
  async function end(order: 'asc' | 'desc'): Promise<number> {
    const row = await db.selectFrom('audit').select('id').orderBy('id', order).limit(1).executeTakeFirst();
    return Number(row?.id ?? 0);
  }
  return { first: Math.max(await end('asc'), 1), last: await end('desc') };
}
