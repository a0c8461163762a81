import type { StoreSchema } from '../../store/store.ts';

/** The names come from the server and the verified caller; digests are 64 characters. */
interface UseColumns {
  caller: string;
  server: string;
  tool: string;
  definition: string;
}

export interface ApprovalRow extends UseColumns {
  /** At most 36 characters. */
  id: string;
  fingerprint: string;
  /** JSON with the arguments and the reason, a little over 1 MiB at most. Emptied once a person has decided. */
  details: string;
  state: 'pending' | 'denied' | 'approved' | 'used';
  /** How many rounds of its call have paused for a question. Each round's state is good once. */
  turn: number;
  created_at: number;
  expires_at: number;
}

export interface Tables {
  approvals: ApprovalRow;
  remembered_approvals: UseColumns & { created_at: number };
}

export const schema: StoreSchema<Tables> = {
  name: 'approvals',
  migrations: [
    async (db) => {
      const table = (name: string) =>
        db.schema
          .createTable(name)
          .addColumn('caller', 'text', (column) => column.notNull())
          .addColumn('server', 'text', (column) => column.notNull())
          .addColumn('tool', 'text', (column) => column.notNull())
          .addColumn('definition', 'text', (column) => column.notNull())
          .addColumn('created_at', 'bigint', (column) => column.notNull());
      await table('remembered_approvals')
        .addPrimaryKeyConstraint('remembered_approvals_key', ['caller', 'server', 'tool'])
        .execute();
      await table('approvals')
        .addColumn('id', 'text', (column) => column.primaryKey())
        .addColumn('fingerprint', 'text', (column) => column.notNull())
        .addColumn('state', 'text', (column) => column.notNull())
        .addColumn('turn', 'integer', (column) => column.notNull())
        .addColumn('expires_at', 'bigint', (column) => column.notNull())
        .addColumn('details', 'text', (column) => column.notNull())
        .execute();
      for (const column of ['fingerprint', 'expires_at', 'state']) {
        await db.schema.createIndex(`approvals_${column}`).on('approvals').column(column).execute();
      }
    },
  ],
};
