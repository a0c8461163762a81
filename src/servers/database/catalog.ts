import { ToolError } from '../../author/index.ts';
import type { Json } from '../../core/json.ts';
import { MiB } from '../../core/limits.ts';
import { nameMatcher } from '../../core/names.ts';
import { didYouMean } from '../../core/suggest.ts';
import type { CatalogSql, Dialect } from './engine.ts';
import type { Pool } from './pool.ts';
import { placeholder } from './sql-text.ts';

const CAPS = { rows: 50_000, bytes: 4 * MiB };

interface Table {
  name: string;
  kind: string;
  comment?: Json;
}

type Row = Record<string, Json | undefined>;

/** What the database holds, limited to the allowed tables. It is read afresh each time. */
export interface Catalog {
  tables(signal: AbortSignal): Promise<Table[]>;
  describe(name: string, signal: AbortSignal): Promise<object>;
  /** As JSON, since it can be megabytes that need no further checking. */
  schema(signal: AbortSignal): Promise<string>;
}

export function createCatalog(
  pool: Pool,
  sql: CatalogSql,
  dialect: Dialect,
  allowlist: string[] = ['*'],
): Catalog {
  const matches = nameMatcher(allowlist.map((pattern) => pattern.toLowerCase()));
  const namesOf = (row: Row): string[] =>
    [row.table_name, row.full_name].map((name) => String(name).toLowerCase());

  async function select(part: keyof CatalogSql, signal: AbortSignal, table?: string): Promise<Row[]> {
    const where = table === undefined ? '' : `where table_name = ${placeholder(dialect, 1)}`;
    const order = { tables: 'table_name', columns: 'place' }[part as string] ?? 'key_name, place';
    const { columns, rows, truncated } = await pool.run(
      {
        sql: `select * from (${sql[part]}) as listed ${where} order by ${order}`,
        params: table === undefined ? [] : [table],
        caps: CAPS,
      },
      signal,
    );
    if (truncated) {
      throw new ToolError(`The database has too many ${part} to list at once.`, {
        hint: 'Use describe_table on one table at a time, or a role that sees fewer.',
        code: 'too_large',
      });
    }
    return rows.map((values) => {
      const row: Row = {};
      for (let index = 0; index < columns.length; index++) row[columns[index] as string] = values[index];
      return row;
    });
  }

  const allowedTables = async (signal: AbortSignal): Promise<Row[]> =>
    (await select('tables', signal)).filter((row) => namesOf(row).some(matches));

  async function detail(tables: Row[], all: Row[], signal: AbortSignal, only?: string): Promise<object[]> {
    const byTable = async (part: keyof CatalogSql): Promise<Map<unknown, Row[]>> =>
      groupBy(await select(part, signal, only), 'table_name');
    const columns = await byTable('columns');
    const foreignKeys = await byTable('foreignKeys');
    const indexes = only === undefined ? undefined : await byTable('indexes');
    const visible = new Set(all.flatMap(namesOf));

    return tables.map((table) => ({
      ...toTable(table),
      columns: (columns.get(table.table_name) ?? []).map(toColumn),
      foreignKeys: keysOf(foreignKeys.get(table.table_name))
        .filter(([first]) => visible.has(String(first?.target_table).toLowerCase()))
        .map((key) => ({
          columns: key.map((row) => row.name),
          references: { table: key[0]?.target_table, columns: key.map((row) => row.target_name) },
        })),
      indexes:
        indexes &&
        keysOf(indexes.get(table.table_name)).map((key) => ({
          name: key[0]?.key_name,
          columns: key.map((row) => row.name ?? '(expression)'),
          unique: Boolean(key[0]?.is_unique),
        })),
    }));
  }

  return {
    tables: async (signal) => (await allowedTables(signal)).map(toTable),

    async describe(name, signal) {
      const all = await allowedTables(signal);
      const bare = name.replace(/["`[\]]/g, '').toLowerCase();
      const table =
        all.find((row) => row.table_name === name) ?? all.find((row) => namesOf(row).includes(bare));
      if (!table) {
        throw new ToolError(`There is no table ${JSON.stringify(name)} that this server may read.`, {
          hint:
            didYouMean(
              name,
              all.map((row) => String(row.table_name)),
            ) ?? 'list_tables shows them.',
          code: 'not_found',
        });
      }
      return (await detail([table], all, signal, String(table.table_name)))[0] as object;
    },

    async schema(signal) {
      const all = await allowedTables(signal);
      // One broken SQLite view, or a virtual table whose extension is missing, fails the query over all.
      const oneByOne = (table: Row): Promise<object[]> =>
        detail([table], all, signal, String(table.table_name)).catch(
          whenQueryFails((error) => [{ ...toTable(table), error }]),
        );
      const tables = await detail(all, all, signal).catch(
        whenQueryFails(async () => (await Promise.all(all.map(oneByOne))).flat()),
      );
      return JSON.stringify({ tables });
    },
  };
}

function whenQueryFails<T>(recover: (message: string) => T): (error: unknown) => T {
  return (error) => {
    if (error instanceof ToolError && error.code === 'query_failed') return recover(error.message);
    throw error;
  };
}

function toTable(row: Row): Table {
  return { name: String(row.table_name), kind: String(row.kind), comment: row.remark || undefined };
}

function toColumn(row: Row): object {
  return {
    name: row.name,
    type: row.type,
    nullable: Boolean(row.is_nullable),
    primaryKey: Boolean(row.is_key) || undefined,
    default: row.default_value ?? undefined,
    comment: row.remark || undefined,
  };
}

function keysOf(rows: Row[] = []): Row[][] {
  return [...groupBy(rows, 'key_name').values()];
}

function groupBy(rows: Row[], column: string): Map<unknown, Row[]> {
  const groups = new Map<unknown, Row[]>();
  for (const row of rows) {
    if (!groups.get(row[column])?.push(row)) groups.set(row[column], [row]);
  }
  return groups;
}
