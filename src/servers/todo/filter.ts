import { type Expression, type RawBuilder, type SqlBool, sql } from 'kysely';
import type { Dates, Range } from './dates.ts';
import { fold, PRIORITIES, type Priority } from './model.ts';
import { type DateField, tagKey } from './table.ts';

export interface Filter {
  completed?: boolean | undefined;
  deleted?: boolean | undefined;
  priority?: Priority | undefined;
  tag?: string | undefined;
  overdue?: boolean | undefined;
  /** Every word must be somewhere in the title, the description or the tags. */
  query?: string | undefined;
  within?: { [Field in DateField]?: Range | undefined };
  /** Leaves out what is due in this range, and keeps what has no due date. */
  notDue?: Range;
}

/** Any other filter is answered from the index alone. */
export function readsText({ tag, query }: Filter): boolean {
  return Boolean(tag || query);
}

export function matches(filter: Filter, dates: Dates): RawBuilder<SqlBool> {
  const { completed, deleted = false, priority, tag, overdue, query, within = {}, notDue } = filter;
  // The index has these three before the id, so a range of ids is found in it only when all three are named.
  // The plus sign keeps the planner from the index where every row has to be read anyway.
  const conditions: Expression<unknown>[] = [
    sql`${sql.raw(readsText(filter) ? '+deleted' : 'deleted')} = ${Number(deleted)}`,
    completed === undefined ? sql`completed in (0, 1)` : sql`completed = ${Number(completed)}`,
    priority ? sql`priority = ${PRIORITIES.indexOf(priority)}` : sql`priority in (0, 1, 2)`,
  ];
  if (tag) conditions.push(contains('tag_keys', tagKey(tag)));
  for (const word of query ? fold(query).split(/\s+/) : []) conditions.push(contains('search', word));
  for (const [field, range] of Object.entries(within)) {
    if (range) conditions.push(inRange(field, range));
  }
  if (overdue !== undefined) {
    const isLate = sql`(completed = 0 and ${inRange('due', { to: dates.now })})`;
    conditions.push(overdue ? isLate : sql`${isLate} is not true`);
  }
  if (notDue) conditions.push(sql`(${inRange('due', notDue)}) is not true`);
  return sql<SqlBool>`(${sql.join(conditions, sql` and `)})`;
}

function contains(column: string, text: string): Expression<unknown> {
  return sql`${sql.ref(column)} like ${`%${text.replace(/[!%_]/g, '!$&')}%`} escape '!'`;
}

function inRange(field: string, { from, to }: Range): Expression<unknown> {
  const [day, at] = [sql.ref(`${field}_day`), sql.ref(`${field}_at`)];
  const after = from ? sql`(${day} >= ${from.day} or ${at} >= ${from.at})` : sql`true`;
  const before = to ? sql`(${day} < ${to.day} or ${at} < ${to.at})` : sql`true`;
  return sql`${after} and ${before}`;
}
