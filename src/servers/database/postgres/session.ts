import pg, { type Client, type QueryArrayConfig, type QueryResult } from 'pg';
import { ToolError } from '../../../author/index.ts';
import { MiB } from '../../../core/limits.ts';
import {
  BACKSTOP_MS,
  CONNECT_TIMEOUT_MS,
  type Engine,
  type Rows,
  type Session,
  type Statement,
} from '../engine.ts';
import {
  cannotConnect,
  connectionLost,
  notAllowed,
  queryError,
  readOnlyError,
  rowTooLarge,
} from '../errors.ts';
import { RowCollector, receiveRows } from '../rows.ts';
import { kindOf } from '../sql-text.ts';
import { assertReadsOnly } from './allowlist.ts';
import { catalog } from './catalog.ts';
import { assertNoSideEffects, assertSafeRole } from './role.ts';

const MAX_RECEIVED_BYTES = 32 * MiB;

const { BOOL, BYTEA, INT2, INT4, INT8, FLOAT4, FLOAT8 } = pg.types.builtins;
/** Any other type stays as the server spells it, which is exact. */
const PARSERS: Record<number, (text: string) => unknown> = {
  [BOOL]: (text) => text === 't',
  [BYTEA]: (text) => Buffer.from(text.slice(2), 'hex'),
  [INT2]: Number,
  [INT4]: Number,
  [INT8]: BigInt,
  [FLOAT4]: Number,
  [FLOAT8]: Number,
};
const types = { getTypeParser: (type: number) => PARSERS[type] ?? String };

export function postgres(url: URL, timeout: number): Engine {
  return { catalog, open: () => openSession(url, timeout) };
}

async function connect(url: URL): Promise<Client> {
  const client = new pg.Client({
    connectionString: url.href,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    fallback_application_name: 'mcpwright',
    keepAlive: true,
  });
  // A running query gets the error too, and an idle connection goes on to emit `end`.
  client.on('error', () => client.connection.stream.destroy());
  await client.connect();
  return client;
}

async function openSession(url: URL, timeout: number): Promise<Session> {
  const client = await connect(url).catch((cause) => Promise.reject(cannotConnect(cause)));
  const socket = client.connection.stream;
  /** Read within the transaction, because a pooler may give each a different process. */
  let runningProcess: number | undefined;
  let bytesLeft = MAX_RECEIVED_BYTES;
  // An error can quote a value of any size, and the driver would crash on one too long for a string.
  socket.on('data', ({ length }: Buffer) => {
    bytesLeft -= length;
    if (bytesLeft < 0) socket.destroy();
  });

  async function close(): Promise<void> {
    if (socket.destroyed) return;
    if (runningProcess === undefined) client.end();
    else await terminate(url, runningProcess);
    socket.destroy();
  }

  async function begin(): Promise<void> {
    const results = await client.query(`begin read only;
      set local statement_timeout = ${Math.ceil(timeout) + BACKSTOP_MS};
      set local standard_conforming_strings = on; set local client_encoding = 'UTF8';
      set local datestyle = iso; set local bytea_output = hex; set local extra_float_digits = 3;
      select pg_backend_pid() as id`);
    runningProcess = [results].flat().at(-1)?.rows[0].id;
  }

  async function fetchRows({ sql, params, caps, allowed }: Statement): Promise<Rows> {
    // EXPLAIN and SHOW cannot be cursors.
    const isReport = kindOf(sql) === 'report';
    if (allowed && isReport) throw notAllowed('EXPLAIN or SHOW');
    if (allowed) await assertReadsOnly(allowed, sql, client);
    assertNoSideEffects(sql);
    // The extended protocol takes one statement, and the grammar of a cursor takes only a query.
    const extended = (text: string, values: unknown[]): QueryArrayConfig =>
      ({ text, values, types, rowMode: 'array', queryMode: 'extended' }) as QueryArrayConfig;
    if (!isReport) await client.query(extended(`declare result no scroll cursor for ${sql}`, params));

    const fetch = new pg.Query(
      isReport ? extended(sql, params) : extended(`fetch ${caps.rows + 1} from result`, []),
    );
    const collector = new RowCollector(caps);
    let columns: string[] = [];
    const noteColumns = (result: Pick<QueryResult, 'fields'> | undefined): void => {
      columns = result?.fields.map(({ name }) => name) ?? columns;
    };
    const ended = await receiveRows(socket, collector, (onRow) => {
      fetch.once('row', (_row, result) => noteColumns(result)).on('row', onRow);
      return new Promise<QueryResult>((resolve, reject) => {
        client.query(fetch.on('end', resolve).on('error', reject));
      }).then(noteColumns);
    });
    if (!ended) await close();
    return collector.result(columns);
  }

  async function reset(): Promise<void> {
    await client.query('rollback');
    runningProcess = undefined;
    await client.query('discard all');
  }

  await assertSafeRole(client).catch(async (error) => {
    await close();
    throw error instanceof ToolError ? error : cannotConnect(error);
  });
  return {
    isOpen: () => !socket.destroyed,
    async run(statement) {
      bytesLeft = MAX_RECEIVED_BYTES;
      try {
        await begin();
        return await fetchRows(statement);
      } catch (error) {
        throw bytesLeft < 0 ? rowTooLarge() : explain(error, statement.sql);
      } finally {
        if (!socket.destroyed) await reset().catch(() => socket.destroy());
      }
    },
    close,
  };
}

/** Where this fails, as when the role has no connection to spare, `statement_timeout` ends the query. */
async function terminate(url: URL, processId: number): Promise<void> {
  const client = await connect(url).catch(() => undefined);
  await client?.query('select pg_terminate_backend($1)', [processId]).catch(() => {});
  await client?.end();
}

function explain(error: unknown, sql: string): unknown {
  if (error instanceof ToolError) return error;
  if (!(error instanceof pg.DatabaseError) || /^(08(?!P)|57P)/.test(error.code ?? ''))
    return connectionLost();
  const isSyntax = error.code === '42601';
  if (isSyntax && kindOf(sql) === 'other') return readOnlyError(`this is not a query (${error.message})`);
  if (error.code === '25006' || /data-modifying/.test(error.message)) return readOnlyError(error.message);
  return queryError(error.message, isSyntax && sql.includes('?') ? 'Placeholders are $1, $2…' : error.hint);
}
