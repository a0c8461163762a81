import type { Kysely } from 'kysely';
import { storeError } from './errors.ts';

/** One step of a schema. Once released, a step never changes; a new one is added after it. */
export type Migration = (db: Kysely<unknown>) => Promise<unknown>;

type Versions = Kysely<{ schema_versions: { name: string; version: number } }>;

/** Brings one schema up to date in a single transaction. Safe when several processes start together. */
export async function migrate(
  database: Kysely<unknown>,
  name: string,
  steps: readonly Migration[],
): Promise<void> {
  const db = database as Versions;
  await db.schema
    .createTable('schema_versions')
    .ifNotExists()
    .addColumn('name', 'text', (column) => column.primaryKey())
    .addColumn('version', 'integer', (column) => column.notNull())
    .execute();

  async function storedVersion(reader: Versions): Promise<number> {
    const row = await reader
      .selectFrom('schema_versions')
      .select('version')
      .where('name', '=', name)
      .executeTakeFirst();
    if (row && row.version > steps.length) {
      throw storeError(
        `was written by a newer mcpwright (its "${name}" data is version ${row.version}; this one reads up to ${steps.length})`,
        'It was left as it is. Upgrade mcpwright.',
      );
    }
    return row?.version ?? 0;
  }

  if ((await storedVersion(db)) === steps.length) return;
  await db.transaction().execute(async (transaction) => {
    for (const step of steps.slice(await storedVersion(transaction)))
      await step(transaction as unknown as Kysely<unknown>);
    await transaction
      .insertInto('schema_versions')
      .values({ name, version: steps.length })
      .onConflict((conflict) => conflict.column('name').doUpdateSet({ version: steps.length }))
      .execute();
  });
}
