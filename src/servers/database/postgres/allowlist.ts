import type { Client, Connection } from 'pg';
import { escapeRegExp } from '../../../core/escape.ts';
import { notAllowed } from '../errors.ts';
import { TABLE_NAME } from './catalog.ts';

// The view pg_locks would lock itself.
const FIND_LOCKED = `select relation from pg_lock_status() where pid = pg_backend_pid() and locktype = 'relation'`;

const FIND_FORBIDDEN_TABLE = `
  select ${TABLE_NAME} as name from pg_class c join pg_namespace n on n.oid = c.relnamespace
  where c.oid = any($1::oid[]) and (n.nspname = 'pg_catalog' or ${TABLE_NAME} <> all($2::text[])) limit 1`;

// Built-in functions that run SQL given as text or read stored data, and any other that is not immutable.
const LIST_FORBIDDEN_ROUTINES = `
  select proname::text as name, oprname::text as operator
  from pg_proc p join pg_language l on l.oid = prolang
    left join pg_operator on oprcode = p.oid and lanname not in ('c', 'internal')
  where case when pronamespace = 'pg_catalog'::regnamespace
    then proname ~ '_to_xml|^(ts_stat|ts_rewrite|lo_|loread|pg_stat_get_)'
    else provolatile <> 'i' end`;

const MAX_NAME_BYTES = 63;

/**
 * Has the server parse the statement, which locks each table that it names until the transaction ends. A
 * cursor's views are expanded only when it runs, so an allowed view can read any table.
 */
export async function assertReadsOnly(allowed: string[], sql: string, client: Client): Promise<void> {
  await parseOnly(`declare checked cursor for ${sql}`, client);
  const locked = (await client.query(FIND_LOCKED)).rows.map(({ relation }) => relation);
  const [table] = (await client.query(FIND_FORBIDDEN_TABLE, [locked, allowed])).rows;
  if (table) throw notAllowed(`"${table.name}"`);

  const text = sql.toLowerCase();
  for (const { name, operator } of (await client.query(LIST_FORBIDDEN_ROUTINES)).rows) {
    if (mayCall(name, text)) throw notAllowed(`The function ${name}()`);
    if (operator && text.includes(operator)) throw notAllowed(`The operator ${operator}`);
  }
}

/** The driver has no call that stops after the protocol's first step. */
function parseOnly(text: string, client: Client): Promise<void> {
  return new Promise((resolve, reject) => {
    client.query({
      submit(connection: Connection): void {
        connection.parse({ name: '', text, types: [] }, false);
        connection.sync();
      },
      handleError: reject,
      handleReadyForQuery: () => resolve(),
    });
  });
}

/** A call spells the name as `f(x)` or `x.f`. A comment could hide either sign, so then the word is enough. */
function mayCall(name: string, text: string): boolean {
  const spelled = name.toLowerCase().replaceAll('"', '""');
  if (!text.includes(spelled)) return false;
  // The server cuts a longer word down to a name of this length, less a part of a character.
  if (Buffer.byteLength(name) > MAX_NAME_BYTES - 4) return true;
  const word = String.raw`(?<![a-z_])${escapeRegExp(spelled)}(?!\w)`;
  const call = /--|\/\*/.test(text) ? word : String.raw`${word}"?\s*\(|\.\s*"?${word}`;
  return new RegExp(call).test(text);
}
