import { type Kysely, sql } from 'kysely';
import { UsageError } from '../core/errors.ts';
import { MiB } from '../core/limits.ts';
import type { Log } from '../core/log.ts';
import type { PostgresAddress } from './address.ts';
import type { Engine } from './engine.ts';
import { storeError } from './errors.ts';
import { runSteps, type StoreSchema, storedVersions, VERSIONS, versionOf } from './migrate.ts';
import { postgresEngine } from './postgres/engine.ts';
import { sqliteEngine } from './sqlite/engine.ts';

const BATCH = { rows: 1000, bytes: 8 * MiB };

type Row = Record<string, unknown>;

/** One store, within a transaction. */
interface Side {
  engine: Engine;
  db: Kysely<unknown>;
}

/**
 * Copies every row, or none, and gives the count for each table. The source is locked meanwhile and is not
 * changed. The counters that hand out ids are rows too, so no id is given twice.
 */
export async function copyStore(
  file: string,
  address: PostgresAddress,
  schemas: readonly StoreSchema<unknown>[],
  log: Log,
): Promise<Record<string, number>> {
  const from = sqliteEngine(file);
  const to = postgresEngine(address, { receive() {}, resumed() {} }, log);
  try {
    return await from.db
      .transaction()
      .execute((source) =>
        to.db
          .transaction()
          .execute((target) => copy({ engine: from, db: source }, { engine: to, db: target }, schemas)),
      );
  } finally {
    await Promise.all([from.close(), to.close()]);
  }
}

async function copy(
  source: Side,
  target: Side,
  schemas: readonly StoreSchema<unknown>[],
): Promise<Record<string, number>> {
  const versions = await storedVersions(source.engine, source.db);
  if (versions.size === 0)
    throw new UsageError('The file holds no mcpwright store.', { hint: 'Give store.db in the data folder.' });
  const unknown = [...versions.keys()].find((name) => !schemas.some((schema) => schema.name === name));
  if (unknown) throw unknownData(unknown);

  await target.engine.lockLayout(target.db);
  for (const table of await dataTables(target)) {
    // A replica that is already running cannot slip a row in behind this look.
    await sql`lock table ${sql.id(table)} in exclusive mode`.execute(target.db);
    if ((await count(target, table)) > 0) throw notEmpty(`has data in its table "${table}"`);
  }
  const present = await storedVersions(target.engine, target.db);
  for (const schema of schemas) {
    // An older source is copied as it is, and migrates on first use as it would have anyway.
    const version = versionOf(schema, versions);
    if (version > 0 && versionOf(schema, present) > version) throw notEmpty('has tables of a later version');
    await runSteps(target.engine, target.db, schema, version);
  }

  const made = await dataTables(target);
  const counts: Record<string, number> = {};
  for (const table of await dataTables(source)) {
    if (!made.includes(table)) throw unknownData(table);
    for await (const rows of batches(source, table)) {
      await (target.db as Kysely<Record<string, Row>>).insertInto(table).values(rows).execute();
    }
    const [expected, copied] = [await count(source, table), await count(target, table)];
    if (copied !== expected) {
      throw storeError(`has ${expected} rows in "${table}", but ${copied} arrived`, 'Nothing was copied.');
    }
    counts[table] = copied;
  }
  return counts;
}

async function dataTables({ engine, db }: Side): Promise<string[]> {
  return (await engine.tableNames(db)).filter((name) => name !== VERSIONS);
}

async function count({ db }: Side, table: string): Promise<number> {
  const { rows } = await sql<{ total: number }>`select count(*) as total from ${sql.id(table)}`.execute(db);
  return rows[0]?.total ?? 0;
}

/** Rows are measured before they are read, since one may hold megabytes. */
async function* batches({ db }: Side, name: string): AsyncIterable<Row[]> {
  const table = sql.id(name);
  const columns = await sql<{ name: string }>`select name from pragma_table_info(${name})`.execute(db);
  const lengths = columns.rows.map((column) => sql`coalesce(octet_length(${sql.id(column.name)}), 0)`);
  for (let after = Number.MIN_SAFE_INTEGER; ; ) {
    const sizes = await sql<{
      id: number;
      bytes: number;
    }>`select rowid as id, ${sql.join(lengths, sql` + `)} as bytes
      from ${table} where rowid > ${after} order by rowid limit ${BATCH.rows}`.execute(db);
    let last = after;
    let total = 0;
    for (const { id, bytes } of sizes.rows) {
      if (total > BATCH.bytes) break;
      [last, total] = [id, total + bytes];
    }
    if (last === after) return;
    yield (await sql<Row>`select * from ${table} where rowid > ${after} and rowid <= ${last}`.execute(db))
      .rows;
    after = last;
  }
}

function unknownData(name: string): Error {
  return storeError(
    `has "${name}" data, which this version does not know`,
    'Nothing was copied. If a newer mcpwright wrote it, upgrade.',
  );
}

function notEmpty(problem: string): UsageError {
  return new UsageError(`The target already ${problem}.`, {
    hint: 'Nothing was copied. Give an empty database, or add ?schema=NAME to the URL for a new schema.',
  });
}
