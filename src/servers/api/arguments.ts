import type { OutputUnit, Validator } from '@cfworker/json-schema';
import { ToolError, withJsonSchema } from '../../author/index.ts';
import { isObject } from '../../core/json.ts';
import { type JsonSchema, resolveReference, type Schema } from '../../core/schema.ts';

export type Arguments = Record<string, unknown>;

type Issue = { message: string; path: string[] };

/** These only say that something within them failed, which has its own error. */
const SUMMARIES = new Set(['properties', 'additionalProperties', 'items', 'prefixItems', '$ref', 'allOf']);

/** Checks arguments against a JSON Schema. An integer too large for JSON comes as text and becomes a BigInt. */
export function argumentSchema(root: JsonSchema): Schema<Arguments> {
  let validator: Promise<Validator> | undefined;

  async function createValidator(): Promise<Validator> {
    const { Validator } = await import('@cfworker/json-schema');
    // Documents are often wrong about formats, so the service is left to judge those.
    const copy = JSON.stringify(root, (key, value) =>
      key === 'format' && typeof value === 'string' ? undefined : value,
    );
    return new Validator(JSON.parse(copy), '2020-12', false);
  }

  /** The schemas, and all that they refer to or combine. */
  function formsOf(schemas: unknown[]): JsonSchema[] {
    const forms = new Set<JsonSchema>(schemas.filter(isObject));
    for (const { $ref, anyOf = [], allOf = [] } of forms) {
      const target = $ref && resolveReference($ref, root);
      for (const form of [...anyOf, ...allOf, ...(target ? [target] : [])]) forms.add(form);
    }
    return [...forms];
  }

  async function validate(given: unknown): Promise<{ value: Arguments } | { issues: Issue[] }> {
    validator ??= createValidator();
    const issues: Issue[] = [];
    let hasBigInts = false;
    const value = withBigInts(given, formsOf([root]), []) as Arguments;
    const round = (_key: string, member: unknown): unknown =>
      typeof member === 'bigint' ? Number(member) : member;
    const { valid, errors } = (await validator).validate(
      hasBigInts ? JSON.parse(JSON.stringify(value, round)) : value,
    );
    const distinct = new Map(errors.map((unit) => [unit.instanceLocation + unit.error, unit]));
    for (const unit of distinct.values()) if (!SUMMARIES.has(unit.keyword)) issues.push(toIssue(unit));
    return valid && issues.length === 0 ? { value } : { issues };

    function withBigInts(node: unknown, forms: JsonSchema[], path: string[]): unknown {
      if (Array.isArray(node)) {
        const items = formsOf(forms.map((form) => form.items));
        return node.map((item, index) => withBigInts(item, items, [...path, String(index)]));
      }
      if (isObject(node)) {
        const convert = ([key, member]: [string, unknown]): [string, unknown] => {
          if (typeof member !== 'object' && !isLong(member)) return [key, member];
          const keySchemas = forms.map((form) => form.properties?.[key] ?? form.additionalProperties);
          return [key, withBigInts(member, formsOf(keySchemas), [...path, key])];
        };
        return Object.fromEntries(Object.entries(node).map(convert));
      }
      if (!isLong(node)) return node;
      const types = forms.flatMap((form) => form.type ?? []);
      if (typeof node === 'number' && !types.includes('number')) {
        issues.push({
          message: 'too large to be exact as a JSON number; give it as a string of digits',
          path,
        });
      }
      if (typeof node !== 'string' || !types.includes('integer') || types.includes('string')) return node;
      hasBigInts = true;
      return BigInt(node);
    }
  }

  return withJsonSchema<Arguments, Arguments>(
    { '~standard': { version: 1, vendor: 'openapi', validate } },
    root,
  );
}

export function invalid(message: string): ToolError {
  return new ToolError(`Invalid arguments. ${message}`, {
    hint: 'Nothing was sent.',
    code: 'invalid_arguments',
  });
}

/** An integer that a JSON number may not hold exactly, as a number or as text. */
function isLong(value: unknown): boolean {
  if (typeof value === 'string') return /^-?\d{16,40}$/.test(value);
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}

function toIssue({ instanceLocation, error }: OutputUnit): Issue {
  const message = error
    .replace(/^Instance does not have required property (.+)\.$/, '$1 is required')
    .replace(/^Instance does not match any subschemas/, 'fits none of its alternatives')
    .replace(/^Instance does not match any of/, 'expected one of')
    .replace(/^Instance type "(\w+)" is invalid\. Expected (.+)\.$/, 'expected $2, received $1');
  return { message, path: instanceLocation.split('/').slice(1).map(decodeURIComponent) };
}
