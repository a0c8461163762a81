import { constants, DatabaseSync } from '@photostructure/sqlite';
import { messageOf, ToolError } from '../../../core/errors.ts';
import { MiB } from '../../../core/limits.ts';
import type { Rows, Statement, Value } from '../engine.ts';
import { cannotConnect, notAllowed, queryError, readOnlyError } from '../errors.ts';
import { RowCollector } from '../rows.ts';
import { kindOf } from '../sql-text.ts';
import { hexReader, withTextAsHex } from './exact-text.ts';

type Database = InstanceType<typeof DatabaseSync>;

const { SQLITE_OK, SQLITE_DENY, SQLITE_PRAGMA, SQLITE_READ } = constants;
const READING = new Set([
  SQLITE_READ,
  constants.SQLITE_SELECT,
  constants.SQLITE_FUNCTION,
  constants.SQLITE_RECURSIVE,
]);
/** These change nothing in a read-only file. Full-text search uses the last two. */
const REPORTING_PRAGMA =
  /^(table_(list|x?info)|index_(list|x?info)|foreign_key_list|data_version|page_size)$/i;
/** An R-tree prepares writes to its parts even to be read. They cannot run, as the file is open read-only. */
const R_TREE_PART = /_(node|rowid|parent)$/;
const ROW_WRITES = new Set([constants.SQLITE_INSERT, constants.SQLITE_UPDATE, constants.SQLITE_DELETE]);
const BUSY_TIMEOUT_MS = 5000;
const MAX_HEAP_BYTES = 1024 * MiB;

/** Runs one statement on a connection of its own, so it sees a file that has been replaced. It blocks. */
export function readRows(file: string, { sql, params, caps, allowed }: Statement): Rows {
  const db = open(file);
  try {
    if (allowed) assertReadsOnly(allowed, sql, db);
    const fromHex = hexReader(db.prepare('pragma encoding').get().encoding);
    db.setAuthorizer(authorize);
    const asGiven = db.prepare(sql);
    const columns = asGiven.columns().map(({ name }) => name);
    // EXPLAIN and PRAGMA cannot be subqueries, and give no stored text.
    const isQuery = kindOf(sql) === 'query' && columns.length > 0;
    const statement = isQuery ? db.prepare(withTextAsHex(sql, columns.length)) : asGiven;
    statement.setReadBigInts(true);
    statement.setReturnArrays(true);
    const collector = new RowCollector(caps);
    for (const row of statement.iterate(...params.map(toSqlite))) {
      collector.add(isQuery ? (row as unknown[]).map(fromHex) : (row as unknown[]));
      if (collector.isFull) break;
    }
    return collector.result(columns);
  } catch (error) {
    if (error instanceof ToolError) throw error;
    const message = messageOf(error).replace(/^Failed to prepare statement: /, '');
    const isWrite = /not authorized$|authorization denied|readonly database|may not be modified/.test(
      message,
    );
    throw isWrite ? readOnlyError(message) : queryError(message);
  } finally {
    db.close();
  }
}

function open(file: string): Database {
  try {
    const db = new DatabaseSync(file, { readOnly: true, timeout: BUSY_TIMEOUT_MS });
    db.exec(`pragma hard_heap_limit = ${MAX_HEAP_BYTES}`);
    return db;
  } catch (cause) {
    throw cannotConnect(cause);
  }
}

function authorize(action: number, subject: string | null): number {
  const isPermitted =
    READING.has(action) ||
    (action === SQLITE_PRAGMA && REPORTING_PRAGMA.test(subject ?? '')) ||
    (ROW_WRITES.has(action) && R_TREE_PART.test(subject ?? ''));
  return isPermitted ? SQLITE_OK : SQLITE_DENY;
}

/**
 * Compiles the statement against empty copies of the allowed tables. The authorizer alone cannot do this:
 * to it, a table read through an allowed view looks the same as one read through a CTE of that name.
 */
function assertReadsOnly(allowed: string[], sql: string, db: Database): void {
  const copy = new DatabaseSync(':memory:');
  const columnsOf = db.prepare('select name from pragma_table_xinfo(?)');
  const text = sql.toLowerCase();
  try {
    for (const table of allowed.filter((name) => /\W/.test(name) || text.includes(name.toLowerCase()))) {
      const columns = columnsOf.all(table).map(({ name }) => quote(name));
      copy.exec(`create table ${quote(table)} (${columns.join()})`);
    }
    copy.setAuthorizer((action, subject) => {
      const isInternal =
        action === SQLITE_READ && /^(sqlite_|pragma_|dbstat$|bytecode$|tables_used$)/i.test(subject ?? '');
      return isInternal || action === SQLITE_PRAGMA ? SQLITE_DENY : authorize(action, subject);
    });
    copy.prepare(sql);
  } catch (error) {
    const [, table] = /(?:no such table:|access to) (.+?)(?: is prohibited)?$/.exec(messageOf(error)) ?? [];
    throw table ? notAllowed(`"${table}"`) : error;
  } finally {
    copy.close();
  }
}

function quote(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** The driver would bind 7 as 7.0, which does not equal the text '7'. */
function toSqlite(value: Value): string | number | bigint | null {
  return typeof value === 'boolean' || Number.isInteger(value) ? BigInt(value as number) : value;
}
