import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import {
  type Connection,
  type ConnectionOptions,
  createConnection,
  type FieldPacket,
  type QueryError,
} from 'mysql2';
import { ToolError } from '../../../author/index.ts';
import { BACKSTOP_MS, type Engine, type Rows, type Session, type Statement } from '../engine.ts';
import { cannotConnect, connectionLost, notAllowed, queryError, readOnlyError } from '../errors.ts';
import { RowCollector, receiveRows } from '../rows.ts';
import { kindOf } from '../sql-text.ts';
import { assertReadsOnly } from './allowlist.ts';
import { catalog } from './catalog.ts';
import { connectionOptions, sslMode } from './options.ts';
import { assertSafeRole } from './role.ts';

const COLUMN_TYPES = { float: 4, bit: 16 };

export function mysql(url: URL, timeout: number): Engine {
  return { catalog, open: () => openSession(url, timeout) };
}

async function connect(url: URL): Promise<[Connection, Duplex]> {
  const options = connectionOptions(url);
  return connectWith(options).catch((error: QueryError) => {
    if (error.code !== 'HANDSHAKE_NO_SSL_SUPPORT' || sslMode(url) !== 'PREFERRED') throw error;
    return connectWith({ ...options, ssl: undefined });
  });
}

async function connectWith(options: ConnectionOptions): Promise<[Connection, Duplex]> {
  const connection = createConnection(options);
  const socket = (): Duplex => Reflect.get(connection, 'stream');
  connection.on('error', () => socket().destroy());
  await once(connection, 'connect');
  return [connection, socket()];
}

async function openSession(url: URL, timeout: number): Promise<Session> {
  const [connection, socket] = await connect(url).catch((cause) => Promise.reject(cannotConnect(cause)));
  const promised = connection.promise();
  const backstop = Math.ceil(timeout) + BACKSTOP_MS;
  let isRunning = false;

  async function close(): Promise<void> {
    if (socket.destroyed) return;
    if (isRunning) await kill(url, connection.threadId);
    else connection.end();
    socket.destroy();
  }

  async function fetchRows({ sql, params, caps, allowed }: Statement): Promise<Rows> {
    // The transaction stops writes, but other statements can end it: BEGIN NOT ATOMIC is a whole script.
    if (kindOf(sql) === 'other') throw readOnlyError('this statement is not a query');
    if (allowed && kindOf(sql) === 'report') throw notAllowed('EXPLAIN, SHOW or DESCRIBE');
    await promised.query('set session transaction read only');
    await promised.query('start transaction read only');
    if (allowed) await assertReadsOnly(allowed, sql, promised);
    // MariaDB reads the first comment and MySQL the second.
    await promised.query(`set sql_select_limit = ${caps.rows + 1}
      /*M! , max_statement_time = ${backstop / 1000} */ /*!50708 , max_execution_time = ${backstop} */`);

    const collector = new RowCollector(caps);
    let fields: FieldPacket[] = [];
    const ended = await receiveRows(socket, collector, (onRow) => {
      // A prepared statement is always a single one.
      const query = connection.execute(sql, params);
      query.on('fields', (given: FieldPacket[] = []) => {
        fields = given;
      });
      query.on(
        'result',
        (row) => Array.isArray(row) && onRow(row.map((value, at) => exact(value, fields[at]))),
      );
      return new Promise((resolve, reject) => {
        socket.once('close', reject);
        query.on('error', reject).on('end', () => resolve(socket.off('close', reject)));
      });
    });
    if (!ended) await close();
    return collector.result(fields.map(({ name }) => name));
  }

  await assertSafeRole(promised).catch(async (error) => {
    await close();
    throw error instanceof ToolError ? error : cannotConnect(error);
  });
  return {
    isOpen: () => !socket.destroyed,
    async run(statement) {
      isRunning = true;
      try {
        // A reset goes back to the server's own character set.
        await promised.query('set names utf8mb4');
        return await fetchRows(statement);
      } catch (error) {
        throw explain(error as QueryError);
      } finally {
        if (!socket.destroyed) await promised.reset().catch(() => socket.destroy());
        isRunning = false;
      }
    },
    close,
  };
}

/** Where this fails, as when the account has no connection to spare, the server's own timeout ends the query. */
async function kill(url: URL, threadId: number): Promise<void> {
  const [connection] = await connect(url).catch(() => []);
  await connection
    ?.promise()
    .query(`kill ${threadId}`)
    .catch(() => {});
  connection?.end();
}

function exact(value: unknown, field: FieldPacket | undefined): unknown {
  if (field?.columnType === COLUMN_TYPES.bit && Buffer.isBuffer(value))
    return BigInt(`0x0${value.toString('hex')}`);
  if (field?.columnType !== COLUMN_TYPES.float || typeof value !== 'number') return value;
  // Widened to a double, 0.1 reads 0.10000000149. Find the shortest decimal that is the same float.
  const spellings = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
  return spellings.find((spelling) => Math.fround(spelling) === value);
}

function explain(error: QueryError): ToolError {
  if (error instanceof ToolError) return error;
  if (!error.sqlState || error.code === 'ER_CONNECTION_KILLED') return connectionLost();
  return error.sqlState === '25006' ? readOnlyError(error.message) : queryError(error.message);
}
