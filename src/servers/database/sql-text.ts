import { ToolError } from '../../core/errors.ts';
import type { Dialect, Value } from './engine.ts';

// Each alternative runs to the end of the text when it is not closed, so that scanning stays linear.
const BLOCK_COMMENT = String.raw`/\*[^]*?(?:\*/|$)`;
/** PostgreSQL's comments nest. */
const nestedComment = (depth: number): string =>
  depth === 0
    ? BLOCK_COMMENT
    : String.raw`/\*(?:[^*/]+|\*(?!/)|/(?!\*)|${nestedComment(depth - 1)})*(?:\*/|$)`;
const quoted = (mark: string): string => `${mark}[^${mark}]*${mark}?`;
const escaped = (mark: string): string => String.raw`${mark}(?:[^${mark}\\]+|\\[^]|${mark}${mark})*${mark}?`;
/** Its tag is the tokenizer's second group. */
const DOLLAR_QUOTED = String.raw`(\$(?:[\p{L}_][\p{L}\d_]*)?\$)[^]*?(?:\2|$)`;

/** Text in which nothing else can begin. A `$` can be part of a name. */
const PLAIN = String.raw`(?:[^'"\x60;:?@$#/\[\-]|(?<=[\p{L}\d_])\$)+`;

const tokenizer = (comments: string[], quotes: string[]): RegExp =>
  new RegExp(String.raw`(\s+|${comments.join('|')})|${quotes.join('|')}|${PLAIN}|::|:[A-Za-z_]\w*|[^]`, 'gu');

const TOKENIZERS: Record<Dialect, RegExp> = {
  sqlite: tokenizer([BLOCK_COMMENT, '--[^\\n]*'], [...`'"\``].map(quoted).concat(String.raw`\[[^\]]*\]?`)),
  postgres: tokenizer(
    [nestedComment(4), '--[^\\r\\n]*'],
    [String.raw`(?<=\b[eE])${escaped("'")}`, ...[...`'"`].map(quoted), DOLLAR_QUOTED],
  ),
  mysql: tokenizer([BLOCK_COMMENT, '(?:#|--(?=\\s|$))[^\\n]*'], [...[...`'"`].map(escaped), quoted('`')]),
};

/** The plain runs, quoted pieces and signs of a statement, without its comments. */
function* tokensOf(sql: string, dialect: Dialect): Iterable<RegExpExecArray> {
  for (const token of sql.matchAll(TOKENIZERS[dialect])) if (token[1] === undefined) yield token;
}

/**
 * The one statement in a text, without its semicolon. This is for a clear message: no engine is ever
 * asked in a way that would run a second one.
 */
export function singleStatement(sql: string, dialect: Dialect): string {
  let start: number | undefined;
  let end: number | undefined;
  for (const { 0: text, index } of tokensOf(sql, dialect)) {
    if (text === ';') end ??= index;
    else if (end === undefined) start ??= index;
    else
      throw invalid(
        'Only one statement can run at a time.',
        'Nothing was run. Send each in a call of its own.',
      );
  }
  if (start === undefined) throw invalid('The SQL is empty.', 'Send a query, such as a SELECT.');
  if (sql.includes('\0')) throw invalid('The SQL holds a NUL character.', 'Remove it.');
  // Without leading comments, the first word here is also the first that the engine reads.
  return sql.slice(start, end);
}

/** By its first word: a query of tables, a report by the engine on itself, or anything else. */
export function kindOf(statement: string): 'query' | 'report' | 'other' {
  const [word = ''] = /^(?:[\w$\P{ASCII}]+|\()/u.exec(statement) ?? [];
  if (/^(select|with|values|table|\()$/i.test(word)) return 'query';
  return /^(explain|show|describe|desc)$/i.test(word) ? 'report' : 'other';
}

export function placeholder(dialect: Dialect, position: number): string {
  return dialect === 'postgres' ? `$${position}` : '?';
}

/** Rewrites each `:name` as the engine's own placeholder. `names` has the name of each position. */
export function numberParameters(sql: string, dialect: Dialect): { sql: string; names: string[] } {
  const names: string[] = [];
  const rewritten = sql.replace(TOKENIZERS[dialect], (token) => {
    if (!/^:\w/.test(token)) return token;
    const name = token.slice(1);
    // PostgreSQL needs all uses of a parameter to tell its type.
    if (dialect !== 'postgres' || !names.includes(name)) names.push(name);
    return placeholder(dialect, names.indexOf(name) + 1);
  });
  return { sql: rewritten, names };
}

/** Pairs a statement with values by position, from values by position or by name. */
export function bind(
  sql: string,
  given: Value[] | Record<string, Value>,
  dialect: Dialect,
): { sql: string; params: Value[] } {
  if (Array.isArray(given)) return { sql, params: checked(given, countPlaceholders(sql, dialect), dialect) };
  const { names, sql: numbered } = numberParameters(sql, dialect);
  const unused = Object.keys(given).find((name) => !names.includes(name));
  if (unused)
    throw invalid(`params has "${unused}", but the SQL has no :${unused}.`, 'Use it or leave it out.');
  const missing = names.find((name) => !Object.hasOwn(given, name));
  if (missing) throw invalid(`The SQL has :${missing}, but params has no "${missing}".`, 'Give its value.');
  const values = names.map((name) => given[name] ?? null);
  return { sql: numbered, params: checked(values, countPlaceholders(numbered, dialect), dialect) };
}

/** SQLite would take a value that is left out as NULL. */
function countPlaceholders(sql: string, dialect: Dialect): number | undefined {
  if (dialect !== 'sqlite') return undefined;
  let count = 0;
  for (const { 0: text, index } of tokensOf(sql, dialect)) {
    if (/^[:$@]/.test(text)) {
      throw invalid(
        'The SQL has a named placeholder with no value.',
        'Use ? with a list, or :name with an object.',
      );
    }
    if (text !== '?') continue;
    count = Math.max(count, Number(/^\d+/.exec(sql.slice(index + 1, index + 7))?.[0] ?? count + 1));
  }
  return count;
}

function checked(values: Value[], expected: number | undefined, dialect: Dialect): Value[] {
  if (expected !== undefined && values.length !== expected) {
    throw invalid(
      `The SQL takes ${expected} values, but params has ${values.length}.`,
      'Give one for each ?.',
    );
  }
  if (values.some((value) => Number.isInteger(value) && !Number.isSafeInteger(value))) {
    throw invalid('A parameter is too large to be exact as a JSON number.', 'Give it as a string of digits.');
  }
  if (dialect !== 'mysql' && values.some((value) => typeof value === 'string' && value.includes('\0'))) {
    throw invalid('A parameter holds a NUL character.', 'Remove it.');
  }
  return values;
}

function invalid(message: string, hint: string): ToolError {
  return new ToolError(message, { hint, code: 'invalid_arguments' });
}
