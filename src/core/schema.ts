import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { messageOf, UsageError } from './errors.ts';
import { isObject } from './json.ts';
import { decodeUriPart } from './uri-template.ts';

/** Any Standard Schema: Zod, ArkType, Valibot and others. */
export type Schema<Input = unknown, Output = Input> = StandardSchemaV1<Input, Output>;
export type InputOf<S extends Schema> = StandardSchemaV1.InferInput<S>;
export type OutputOf<S extends Schema> = StandardSchemaV1.InferOutput<S>;

export interface JsonSchema {
  type?: string | string[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  prefixItems?: JsonSchema[];
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  allOf?: JsonSchema[];
  enum?: unknown[];
  description?: string;
  $ref?: string;
  [keyword: string]: unknown;
}

/** Pairs a schema with the JSON Schema to publish for it, where its library cannot make one. */
export function withJsonSchema<I, O>(schema: Schema<I, O>, jsonSchema: JsonSchema): Schema<I, O> {
  const { version, vendor } = schema['~standard'];
  const standard = {
    version,
    vendor,
    validate: (value: unknown) => schema['~standard'].validate(value),
    jsonSchema: { input: () => jsonSchema, output: () => jsonSchema },
  };
  return { '~standard': standard };
}

/** `label` names the schema in errors, such as `The input of tool "add"`. */
export function toJsonSchema(schema: Schema, side: 'input' | 'output', label: string): JsonSchema {
  const standard: Partial<StandardJSONSchemaV1.Props> | undefined = schema['~standard'];
  if (!standard) {
    throw new UsageError(`${label} is not a schema.`, { hint: 'Wrap its fields in z.object({ … }).' });
  }
  if (!standard.jsonSchema) {
    throw new UsageError(
      `${label} is a ${standard.vendor} schema that cannot describe itself as JSON Schema.`,
      {
        hint: 'Use the z that mcpwright exports, or wrap it: withJsonSchema(schema, { type: "object", … }).',
      },
    );
  }
  try {
    return standard.jsonSchema[side]({ target: 'draft-2020-12' });
  } catch (cause) {
    throw new UsageError(`${label} has no JSON form: ${messageOf(cause)}.`, {
      hint: 'Use a type that JSON has, such as z.iso.datetime() for a date.',
      cause,
    });
  }
}

const described = { input: new WeakMap<Schema, JsonSchema>(), output: new WeakMap<Schema, JsonSchema>() };

/** As `toJsonSchema`, but made once: tools often share a schema, and describing one is most of a tool's start. */
export function listedSchema(schema: Schema, side: 'input' | 'output', label: string): JsonSchema {
  const json = described[side].get(schema) ?? toJsonSchema(schema, side, label);
  described[side].set(schema, json);
  return json;
}

/** Follows a reference within the document `root`; `undefined` when it leads nowhere. */
export function resolveReference(reference: string, root: JsonSchema): JsonSchema | undefined {
  if (reference !== '#' && !reference.startsWith('#/')) return undefined;
  let node: unknown = root;
  for (const step of reference.split('/').slice(1)) {
    const key = decodeUriPart(step).replaceAll('~1', '/').replaceAll('~0', '~');
    node = typeof node === 'object' && node !== null ? Reflect.get(node, key) : undefined;
  }
  return isObject(node) ? node : undefined;
}

const MAX_ISSUES_SHOWN = 10;

export function describeIssues(issues: readonly StandardSchemaV1.Issue[]): string[] {
  return issues.slice(0, MAX_ISSUES_SHOWN).map(({ path = [], message }) => {
    const place = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
    const problem = message.replace(/^Invalid input: expected (.+), received undefined$/, 'required ($1)');
    return `${place ? `${place}: ` : ''}${problem.replace(/\.?$/, '.')}`;
  });
}
