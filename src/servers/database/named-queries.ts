import { z } from '../../author/index.ts';
import { messageOf, UsageError } from '../../core/errors.ts';
import type { Dialect, Value } from './engine.ts';
import type { NamedQuery } from './settings.ts';
import { numberParameters, singleStatement } from './sql-text.ts';

const TYPES = { string: z.string, integer: z.int, number: z.number, boolean: z.boolean };

/** The arguments of a named query's tool, once its SQL and its parameters are seen to agree. */
export function inputOf(
  name: string,
  { sql, params }: NamedQuery,
  dialect: Dialect,
): z.ZodType<Record<string, Value>> {
  const mistake = (problem: string): UsageError => new UsageError(`In the query "${name}": ${problem}`);
  try {
    singleStatement(sql, dialect);
  } catch (error) {
    throw mistake(messageOf(error));
  }
  const used = numberParameters(sql, dialect).names;
  const undeclared = used.find((key) => !Object.hasOwn(params, key));
  if (undeclared) throw mistake(`:${undeclared} is not in "params". Add "${undeclared}": "string".`);

  const fields = Object.entries(params).map(([key, given]) => {
    if (!used.includes(key)) throw mistake(`the parameter "${key}" is not used. Write :${key} in the SQL.`);
    const { type, description, default: fallback } = typeof given === 'string' ? { type: given } : given;
    const plain: z.ZodType<Value> = TYPES[type]();
    if (fallback !== undefined && !plain.nullable().safeParse(fallback).success) {
      throw mistake(`the default of "${key}" is not of the type ${type}.`);
    }
    const field = fallback === undefined ? plain : plain.default(fallback);
    return [key, description ? field.describe(description) : field] as const;
  });
  return z.object(Object.fromEntries(fields));
}
