import type { Kysely } from 'kysely';
import type { Engine } from './engine.ts';
import { FORMAT, PART_VERSIONS, refuseNewer, WHOLE } from './format.ts';

/** One step of a schema. Once released, a step never changes; a new one is added after it. */
export type Migration = (db: Kysely<unknown>) => Promise<unknown>;

/** The tables of one part of the product, with their own version. */
export interface StoreSchema<Tables> {
  name: string;
  migrations: readonly Migration[];
  /** Only carries the type. */
  tables?: Tables;
}

export const VERSIONS = 'schema_versions';
type Versions = Kysely<{ [VERSIONS]: { name: string; version: number } }>;

/** Brings one schema up to date in a single transaction. Safe when several processes start together. */
export async function migrate(engine: Engine, schema: StoreSchema<unknown>): Promise<void> {
  const { length } = schema.migrations;
  if (versionOf(schema, await storedVersions(engine, engine.db)) === length) return;
  await engine.db.transaction().execute(async (transaction) => {
    await engine.lockLayout(transaction);
    await runSteps(engine, transaction, schema, length);
  });
}

/** Takes a schema as far as `version`, in a transaction that has locked the layout. */
export async function runSteps(
  engine: Engine,
  transaction: Kysely<unknown>,
  schema: StoreSchema<unknown>,
  version: number,
): Promise<void> {
  const stored = versionOf(schema, await storedVersions(engine, transaction));
  if (stored >= version) return;
  await transaction.schema
    .createTable(VERSIONS)
    .ifNotExists()
    .addColumn('name', 'text', (column) => column.primaryKey())
    .addColumn('version', 'integer', (column) => column.notNull())
    .execute();
  for (const step of schema.migrations.slice(stored, version)) await step(transaction);
  await (transaction as Versions)
    .insertInto(VERSIONS)
    .values([
      { name: schema.name, version },
      { name: WHOLE, version: FORMAT },
    ])
    .onConflict((conflict) =>
      conflict.column('name').doUpdateSet((row) => ({ version: row.ref('excluded.version') })),
    )
    .execute();
  await engine.header?.write(transaction, FORMAT);
}

/** The version of each part. Refuses the whole store if any of it is newer than this code. */
export async function storedVersions(engine: Engine, db: Kysely<unknown>): Promise<Map<string, number>> {
  refuseNewer(WHOLE, (await engine.header?.read(db)) ?? 0, FORMAT);
  if (!(await engine.tableNames(db)).includes(VERSIONS)) return new Map();
  const rows = await (db as Versions).selectFrom(VERSIONS).select(['name', 'version']).execute();
  for (const { name, version } of rows)
    refuseNewer(name, version, name === WHOLE ? FORMAT : (PART_VERSIONS[name] ?? version));
  return new Map(rows.filter(({ name }) => name !== WHOLE).map(({ name, version }) => [name, version]));
}

export function versionOf({ name, migrations }: StoreSchema<unknown>, stored: Map<string, number>): number {
  const version = stored.get(name) ?? 0;
  refuseNewer(name, version, migrations.length);
  return version;
}
