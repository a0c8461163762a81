import type { Client } from 'pg';
import { readOnlyError, unsafeRole } from '../errors.ts';

// A query can switch to any role of which its own is a member, so all of those count.
const FIND_POWER = `
  with roles as (select * from pg_roles where pg_has_role(session_user, oid, 'member'))
  select 'is or can become a superuser' as power from roles where rolsuper
  union all select 'can manage replication' from roles where rolreplication
  union all select 'is a member of ' || rolname from roles
    where rolname in ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program', 'pg_signal_backend')
  union all select 'can run ' || proname || '()' from pg_proc p, roles r
    where proname ~ '^(pg_read_(binary_)?file|pg_ls_dir|lo_(im|ex)port|pg_file_(write|unlink|rename)|dblink(_exec|_connect(_u)?)?)$'
      and has_function_privilege(r.oid, p.oid, 'execute')`;

// Every role can end its other sessions and write to the log of changes. A query has to spell such a function,
// unless it has another run it from text or writes the name in Unicode escapes.
const ANYONES_POWER =
  /\b(pg_(terminate|cancel)_backend|pg_logical_emit_message|query_to_xml\w*|ts_stat|ts_rewrite)\b|\bu&"/i;

/** Refuses the few effects that neither a read-only transaction nor a choice of role prevents. */
export function assertNoSideEffects(sql: string): void {
  const [word] = ANYONES_POWER.exec(sql) ?? [];
  if (word) throw readOnlyError(`a query with ${word} could act outside its transaction`);
}

/** Refuses a role that could reach files or other connections from within a read-only transaction. */
export async function assertSafeRole(client: Client): Promise<void> {
  const { rows } = await client.query(
    `select power, session_user as role, quote_ident(current_database()) as database
    from (${FIND_POWER}) powers limit 1`,
  );
  const [{ power, role, database } = {}] = rows;
  if (!power) return;
  const [, runnable] = /^can run (\w+)/.exec(power) ?? [];
  throw unsafeRole(role, power, [
    "CREATE ROLE mcp_reader LOGIN PASSWORD '<choose one>';",
    `GRANT CONNECT ON DATABASE ${database} TO mcp_reader;`,
    'GRANT USAGE ON SCHEMA public TO mcp_reader;',
    'GRANT SELECT ON ALL TABLES IN SCHEMA public TO mcp_reader;',
    ...(runnable ? [revokeFromEveryone(runnable)] : []),
  ]);
}

/** An extension's functions are open to every role, a new one included, until this is run. */
function revokeFromEveryone(name: string): string {
  const family = name.startsWith('dblink') ? 'dblink%' : name;
  return (
    `DO $$ DECLARE f regprocedure; BEGIN FOR f IN SELECT oid FROM pg_proc WHERE proname LIKE '${family}' ` +
    "LOOP EXECUTE 'REVOKE EXECUTE ON FUNCTION ' || f || ' FROM PUBLIC'; END LOOP; END $$;"
  );
}
