import { type Context, resource, type Server, server, tool, z } from '../../author/index.ts';
import { UsageError } from '../../core/errors.ts';
import { pageOf } from '../../core/paging.ts';
import { VERSION } from '../../core/version.ts';
import type { Builtin } from '../builtin.ts';
import { guardSecrets } from '../outside/secrets.ts';
import { processSurroundings, readOptions, type Surroundings } from '../outside/settings.ts';
import { parseAddress, passwordsIn } from './address.ts';
import type { Connection, Query } from './connection.ts';
import { inputOf } from './named-queries.ts';
import { type Settings, settingsSchema, valueSchema } from './settings.ts';

export type DatabaseOptions = z.input<typeof settingsSchema>;

const ENGINES = {
  sqlite: { title: 'SQLite', placeholders: '?' },
  postgres: { title: 'PostgreSQL', placeholders: '$1, $2…' },
  mysql: { title: 'MySQL or MariaDB', placeholders: '?' },
};
const MAX_SQL_LENGTH = 100_000;
const TABLES_PER_PAGE = 300;
/** So that the query's own timeout, which says more, comes before the guard's. */
const GRACE_MS = 5000;

function createDatabase(settings: Settings, host: Surroundings): Server {
  const address = parseAddress(settings.url, host.folder);
  guardSecrets(passwordsIn(address), host);
  const { title, placeholders } = ENGINES[address.dialect];
  const reads = { effect: 'read', openWorld: false, timeout: settings.timeout + GRACE_MS } as const;
  let connection: Promise<Connection> | undefined;

  function connect(): Promise<Connection> {
    connection ??= import('./connection.ts').then(({ createConnection }) =>
      createConnection(address, settings),
    );
    return connection;
  }

  async function answer(query: Query, { signal }: Context): Promise<object> {
    const { columns, rows, truncated } = await (await connect()).query(query, signal);
    const next = query.isTrusted
      ? 'Narrow the arguments.'
      : 'Narrow the query, or page with ORDER BY, LIMIT and OFFSET.';
    const note = truncated ? `There are more rows than these ${rows.length}. ${next}` : undefined;
    return { columns, rowCount: rows.length, truncated, note, rows };
  }

  const tools = {
    query: tool({
      ...reads,
      description:
        `Run one read-only SQL query on a ${title} database. Rows come as arrays in the order of "columns", ` +
        `${settings.maxRows} at most. Decimals, times and very large integers are text; binary is {base64}.`,
      input: z.object({
        sql: z.string().max(MAX_SQL_LENGTH),
        params: z
          .union([z.array(valueSchema), z.record(z.string(), valueSchema)])
          .optional()
          .describe(`A list of values for ${placeholders} in the SQL, or an object of values for :name.`),
      }),
      run: ({ sql, params = [] }, context) => answer({ sql, params, isTrusted: false }, context),
    }),
    list_tables: tool({
      ...reads,
      description: 'List the tables and views of the database.',
      input: z.object({
        cursor: z
          .string()
          .regex(/^\d{1,9}$/)
          .optional()
          .describe('The nextCursor of the page before.'),
      }),
      async run({ cursor }, { signal }) {
        const tables = await (await connect()).tables(signal);
        const { items, nextCursor } = pageOf(tables, cursor, TABLES_PER_PAGE);
        return { total: tables.length, nextCursor, tables: items };
      },
    }),
    describe_table: tool({
      ...reads,
      description: 'Show the columns, keys and indexes of a table or a view.',
      input: z.object({ table: z.string().max(500) }),
      run: async ({ table }, { signal }) => (await connect()).describe(table, signal),
    }),
  };

  const namedTools = Object.entries(settings.queries).map(([name, query]) => {
    if (Object.hasOwn(tools, name)) {
      throw new UsageError(`A query cannot be named "${name}", as a built-in tool is.`, {
        hint: 'Rename it.',
      });
    }
    const definition = tool({
      ...reads,
      description: query.description,
      input: inputOf(name, query, address.dialect),
      run: (params, context) => answer({ sql: query.sql, params, isTrusted: true }, context),
    });
    return [name, definition] as const;
  });

  return server({
    name: 'database',
    version: VERSION,
    policy: { concurrency: settings.concurrency, maskPersonalData: true },
    tools: { ...tools, ...Object.fromEntries(namedTools) },
    resources: {
      schema: resource({
        uri: 'database://schema',
        description: `The tables of the ${title} database, with their columns and foreign keys.`,
        mimeType: 'application/json',
        read: async (_variables, { signal }) => (await connect()).schema(signal),
      }),
    },
    close: async () => (await connection?.catch(() => undefined))?.close(),
  });
}

/** Read-only SQL on SQLite, PostgreSQL, MySQL or MariaDB. */
export function database(options: DatabaseOptions): Server {
  return createDatabase(readOptions('database', settingsSchema, options), processSurroundings());
}

export const builtin: Builtin<Settings> = { settings: settingsSchema, create: createDatabase };
