import type { z } from 'zod';
import { isObject } from '../../core/json.ts';
import { type JsonSchema, toJsonSchema } from '../../core/schema.ts';
import { didYouMean, nearest } from '../../core/suggest.ts';
import { policySchema } from '../../guards/policy-schema.ts';
import type { Document, Path } from './document.ts';

const TYPE_NAMES: Record<string, string> = {
  array: 'a list in [ ]',
  boolean: 'true or false, without quotes',
  int: 'a whole number',
  number: 'a number, without quotes',
  object: 'an object in { }',
  record: 'an object in { }',
  string: 'text in double quotes',
};

/** The value at `start` as `schema` reads it, or the first mistake with its place and its likely fix. */
export function validate<T>(schema: z.ZodType<T>, value: unknown, start: Path, document: Document): T {
  const checked = schema.safeParse(value, { reportInput: true });
  if (checked.success) return checked.data;
  // A mistyped key is often the reason for the other issues.
  const issues = checked.error.issues.flatMap(unwrapUnion);
  const issue = (issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]) as z.core.$ZodIssue;
  const path = [...start, ...(issue.path as Path)];
  const subject = JSON.stringify(path.findLast((step) => typeof step === 'string'));

  if (issue.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    const known = keysAt(toJsonSchema(schema, 'input', 'The config'), issue.path as Path);
    const hint = didYouMean(key, known) ?? `The keys here are ${known.join(', ')}.`;
    throw document.error([...path, key], `Unknown key "${key}" in ${subject}.`, hint);
  }
  if (issue.code === 'invalid_value') {
    const choices = issue.values.map(String);
    const hint = didYouMean(String(issue.input), choices);
    throw document.error(path, `${subject} must be one of ${choices.join(', ')}.`, hint);
  }
  if (issue.code === 'invalid_type') {
    const expected = `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    throw document.error(path, `${subject} ${issue.input === undefined ? 'is missing' : expected}.`);
  }
  throw document.error(path, `${subject}: ${issue.message}`);
}

/** Where a value has the shape of one member of a union, that member's issues say the most. */
function unwrapUnion(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const inner = issue.errors
    .flat()
    .filter(({ code, path }) => code === 'unrecognized_keys' || path.length > 0);
  return inner.length > 0 ? inner.map((each) => ({ ...each, path: [...issue.path, ...each.path] })) : [issue];
}

function keysAt(schema: JsonSchema, [step, ...rest]: Path): string[] {
  const object = schema.anyOf?.find((member) => member.type === 'object') ?? schema;
  if (step === undefined) return Object.keys(object.properties ?? {});
  const next = object.properties?.[step] ?? object.additionalProperties;
  return isObject(next) ? keysAt(next, rest) : [];
}

/** Hosts have keys of their own, so an unknown key is a mistake only if it looks like one of ours. */
export function rejectIfOurs(key: string, ours: readonly string[], start: Path, document: Document): void {
  const path = [...start, key];
  if (Object.hasOwn(policySchema.shape, key)) {
    throw document.error(path, `"${key}" belongs within "policy".`, `Write "policy": { "${key}": … }.`);
  }
  const similar = ours.filter((name) => Math.abs(name.length - key.length) <= 2);
  const [meant] = nearest(key, similar);
  if (meant) throw document.error(path, `Unknown key "${key}".`, `Did you mean "${meant}"?`);
}
