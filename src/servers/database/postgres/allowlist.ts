import type { Client, QueryConfig } from 'pg';
import { notAllowed, readOnlyError } from '../errors.ts';
import { TABLE_NAME } from './catalog.ts';

// Built-in functions that run SQL given as text or read stored data, and any other that is not immutable.
const FIND_FORBIDDEN = `
  select '"' || ${TABLE_NAME} || '"' as what from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.oid = any($1::oid[]) and (n.nspname = 'pg_catalog' or ${TABLE_NAME} <> all($3::text[]))
  union all select 'The function ' || proname || '()' from pg_proc
    where oid = any($2::oid[]) and case when pronamespace = 'pg_catalog'::regnamespace
      then proname ~ '_to_xml|^(ts_stat|ts_rewrite|lo_|loread|pg_stat_get_)'
      else provolatile <> 'i' end
  limit 1`;

/**
 * Has the server parse the statement without running it and report the tree, in which it has resolved each
 * table and function to an id. Views are not expanded there, so an allowed one can read any table.
 */
export async function assertReadsOnly(allowed: string[], sql: string, client: Client): Promise<void> {
  let tree = '';
  const onNotice = ({ detail }: { detail: string | undefined }): void => {
    tree += `${detail}\n`;
  };
  await client.query(
    'set local client_min_messages = log; set local debug_pretty_print = off; set local debug_print_parse = on',
  );
  client.on('notice', onNotice);
  try {
    await client.query({ text: `prepare checked as ${sql}`, queryMode: 'extended' } as QueryConfig);
  } finally {
    client.off('notice', onNotice);
  }
  await client.query('set local debug_print_parse = off');
  if (!/:commandType\s+1\s/.test(tree)) throw readOnlyError('this statement is not a SELECT');

  const ids = (field: RegExp): string[] => [
    ...new Set(Array.from(tree.matchAll(field), ([, id = '']) => id)),
  ];
  const { rows } = await client.query(FIND_FORBIDDEN, [
    ids(/:relid\s+(\d+)/g),
    ids(/:(?:\w*funcid|\w+fnoid)\s+(\d+)/g),
    allowed,
  ]);
  if (rows[0]) throw notAllowed(rows[0].what);
}
