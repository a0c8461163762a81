import type { Connection } from 'mysql2/promise';
import { ToolError } from '../../../author/index.ts';
import { escapeRegExp } from '../../../core/escape.ts';
import { notAllowed } from '../errors.ts';

const ALL_NAMES = `
  select 'table', table_name from information_schema.tables where table_schema = database()
  union all select 'routine', routine_name from information_schema.routines where routine_schema = database()
  union all select 'schema', schema_name from information_schema.schemata where schema_name <> database()`;

const NO_SUCH_NAME = 'mcpwright_no_such_name';
/** The word was a column, an alias or a keyword. A missing table would have been reported first. */
const HARMLESS = new Set(['ER_BAD_FIELD_ERROR', 'ER_PARSE_ERROR']);
const MAX_MENTIONS = 200;

/**
 * MySQL cannot say what a statement reads. But a query has to spell the name of each table, routine and
 * other database that it uses. So wherever a forbidden name appears, the statement is compiled with that
 * word changed, and the server's complaint shows whether the word named such a thing or, say, a column.
 */
export async function assertReadsOnly(allowed: string[], sql: string, connection: Connection): Promise<void> {
  await connection.prepare(sql);
  const [rows] = await connection.query(ALL_NAMES);
  const text = fold(sql);
  const mentions = (rows as [kind: string, name: string][])
    .filter(([kind, name]) => kind !== 'table' || !allowed.includes(name))
    .map(([, name]) => fold(name))
    .filter((name) => text.includes(name))
    .flatMap((name) => mentionsOf(name, text));
  if (mentions.length > MAX_MENTIONS) {
    throw new ToolError('The query is too long to check against the allowed tables.', {
      hint: 'Shorten it.',
    });
  }

  for (const { 0: word, index } of mentions) {
    const changed = sql.slice(0, index) + NO_SUCH_NAME + sql.slice(index + word.length);
    await connection.prepare(changed).catch(({ code }) => {
      if (!HARMLESS.has(code)) throw notAllowed(`"${word}"`);
    });
  }
}

/** The server finds a routine whatever the case and accents of its name. Positions stay as they are. */
function fold(text: string): string {
  const plain = (letter: string): string =>
    ({ ı: 'i', ß: 's', ſ: 's' })[letter] ?? letter.normalize('NFD').charAt(0);
  return text.replace(/[\u00c0-\u2fff]/g, plain).toLowerCase();
}

function mentionsOf(name: string, sql: string): RegExpExecArray[] {
  const spelling = escapeRegExp(name).replace(/[`"]/g, '$&{1,2}');
  // A name can follow the version of an executable comment directly, as in /*!50000name*/.
  return [...sql.matchAll(new RegExp(`(?<=^|[^\\w$]|!\\d+)${spelling}(?![\\w$])`, 'g'))];
}
