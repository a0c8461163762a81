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

  async function validate(given: unknown): Promise<{ value: Arguments } | { issues: Issue[] }> {
    validator ??= createValidator();
    const issues: Issue[] = [];
    const value = withBigInts(given, [root], []) as Arguments;
    const rounded = JSON.stringify(value, (_key, member) =>
      typeof member === 'bigint' ? Number(member) : member,
    );
    const { valid, errors } = (await validator).validate(JSON.parse(rounded));
    const distinct = new Map(errors.map((unit) => [unit.instanceLocation + unit.error, unit]));
    for (const unit of distinct.values()) if (!SUMMARIES.has(unit.keyword)) issues.push(toIssue(unit));
    return valid && issues.length === 0 ? { value } : { issues };

    function withBigInts(node: unknown, schemas: (JsonSchema | undefined)[], path: string[]): unknown {
      const forms = formsOf(schemas, root);
      if (Array.isArray(node)) {
        const items = forms.map((form) => form.items);
        return node.map((item, index) => withBigInts(item, items, [...path, String(index)]));
      }
      if (isObject(node)) {
        const convert = ([key, member]: [string, unknown]): [string, unknown] => {
          const keySchemas = forms.map(
            (form) => form.properties?.[key] ?? (form.additionalProperties as JsonSchema),
          );
          return [key, withBigInts(member, keySchemas, [...path, key])];
        };
        return Object.fromEntries(Object.entries(node).map(convert));
      }
      const types = forms.flatMap((form) => form.type ?? []);
      if (Number.isInteger(node) && !Number.isSafeInteger(node) && !types.includes('number')) {
        issues.push({
          message: 'too large to be exact as a JSON number; give it as a string of digits',
          path,
        });
      }
      const isDigits = typeof node === 'string' && /^-?\d{16,40}$/.test(node);
      return isDigits && types.includes('integer') && !types.includes('string') ? BigInt(node) : node;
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

/** The schemas, and all that they refer to or combine. */
function formsOf(schemas: unknown[], root: JsonSchema): JsonSchema[] {
  const forms = new Set<JsonSchema>(schemas.filter(isObject));
  for (const { $ref, anyOf = [], allOf = [] } of forms) {
    const target = $ref && resolveReference($ref, root);
    for (const form of [...anyOf, ...allOf, ...(target ? [target] : [])]) forms.add(form);
  }
  return [...forms];
}

function toIssue({ instanceLocation, error }: OutputUnit): Issue {
  const message = error
    .replace(/^Instance does not have required property (.+)\.$/, '$1 is required')
    .replace(/^Instance does not match any subschemas/, 'fits none of its alternatives')
    .replace(/^Instance does not match any of/, 'expected one of')
    .replace(/^Instance type "(\w+)" is invalid\. Expected (.+)\.$/, 'expected $2, received $1');
  return { message, path: instanceLocation.split('/').slice(1).map(decodeURIComponent) };
}
