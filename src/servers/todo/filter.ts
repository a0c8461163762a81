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

export function matches(filter: Filter, dates: Dates): RawBuilder<SqlBool> {
  const { completed, deleted = false, priority, tag, overdue, query, within = {}, notDue } = filter;
  const conditions: Expression<unknown>[] = [sql`deleted = ${Number(deleted)}`];
  if (completed !== undefined) conditions.push(sql`completed = ${Number(completed)}`);
  if (priority) conditions.push(sql`priority = ${PRIORITIES.indexOf(priority)}`);
  if (tag) conditions.push(contains('tag_keys', tagKey(tag)));
  if (query)
    conditions.push(
      ...fold(query)
        .split(/\s+/)
        .map((word) => contains('search', word)),
    );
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
