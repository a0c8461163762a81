import { isObject } from '../../core/json.ts';
import type { JsonSchema } from '../../core/schema.ts';
import { entriesOf, follow, type OpenApiDocument, targetOf } from './openapi.ts';

/** Keywords that are kept as they are. What else a document holds costs a model tokens and tells it little. */
const TYPED = { format: 'string', contentMediaType: 'string', uniqueItems: 'boolean' };
const KEPT = ['type', 'enum', 'const', 'default', ...Object.keys(TYPED)];
const BOUNDS = ['minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems'];
const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'array', 'object', 'null']);
const MAX_DESCRIPTION_LENGTH = 400;
/** In some APIs every schema leads to every other. Past this many characters, the furthest are left open. */
const MAX_REFERRED_LENGTH = 20_000;
const lengths = new WeakMap<JsonSchema, number>();

/** Turns the schemas of one operation into JSON Schema, and gathers those that they refer to. */
export class SchemaConverter {
  readonly #document: OpenApiDocument;
  readonly #keys = new Map<string, string>();
  #referredLength = 0;

  constructor(document: OpenApiDocument) {
    this.#document = document;
  }

  convert(given: unknown): JsonSchema {
    if (!isObject(given)) return {};
    const source = given as JsonSchema;
    const schema: JsonSchema = {
      ...(typeof source.$ref === 'string' && this.#refer(source.$ref)),
      ...Object.fromEntries(
        KEPT.filter((keyword) => keyword in source).map((keyword) => [keyword, source[keyword]]),
      ),
      ...describedAs(source.description ?? source.title),
      ...boundsOf(source),
      ...(isPattern(source.pattern) && { pattern: source.pattern }),
      ...this.#members(source),
    };
    const types = [schema.type].flat();
    if (types.length === 0 || !types.every((type) => TYPES.has(type as string))) delete schema.type;
    if (!Array.isArray(schema.enum) || schema.enum.length === 0) delete schema.enum;
    for (const [keyword, type] of Object.entries(TYPED))
      if (typeof schema[keyword] !== type) delete schema[keyword];
    if (schema.type === 'string' && schema.enum) {
      // YAML reads an unquoted 1 or true as what it looks like.
      schema.enum = schema.enum.map((value) => (value === null ? null : String(value)));
    }
    return source.nullable === true ? orNull(schema) : schema;
  }

  /** Call it last. Converting one definition can add others, nearest first. */
  definitions(): Record<string, JsonSchema> {
    const definitions: Record<string, JsonSchema> = {};
    for (const [reference, key] of this.#keys)
      definitions[key] = this.convert(targetOf(reference, this.#document));
    return withoutLoops(definitions);
  }

  #refer(reference: string): JsonSchema {
    const target = targetOf(reference, this.#document);
    const { type, properties } = target;
    if ((properties || !type) && this.#referredLength > MAX_REFERRED_LENGTH) return this.convert({ type });
    const length = lengths.get(target) ?? JSON.stringify(target).length;
    lengths.set(target, length);
    this.#referredLength += length;
    const key = this.#keys.get(reference) ?? `d${this.#keys.size}`;
    this.#keys.set(reference, key);
    return { $ref: `#/$defs/${key}` };
  }

  #members(source: JsonSchema): JsonSchema {
    const each = (schemas: unknown[]): JsonSchema[] => schemas.map((schema) => this.convert(schema));
    const all = entriesOf<JsonSchema>(follow(source.properties, this.#document));
    const writable = all.filter(([, schema]) => !follow(schema, this.#document)?.readOnly);
    // A key that cannot be given cannot be required.
    const names = new Set(writable.map(([name]) => name));
    const canBeGiven = (name: string): boolean => all.length === 0 || names.has(name);
    const required = Array.isArray(source.required)
      ? [...new Set(source.required.map(String))].filter(canBeGiven)
      : [];
    // Documents often say oneOf where several can match, and a service then takes any.
    const options = source.oneOf ?? source.anyOf;
    const others = source.patternProperties ? true : source.additionalProperties;
    return {
      ...(writable.length > 0 && {
        properties: Object.fromEntries(writable.map(([name, schema]) => [name, this.convert(schema)])),
      }),
      ...(required.length > 0 && { required }),
      ...(others && { additionalProperties: others === true || this.convert(others) }),
      ...(source.items && !source.prefixItems && { items: this.convert(source.items) }),
      ...(isList(source.prefixItems) && { prefixItems: each(source.prefixItems) }),
      ...(isList(options) && { anyOf: each(options) }),
      ...(isList(source.allOf) && { allOf: each(source.allOf) }),
    };
  }
}

/**
 * A parent is often one of its children, each of which is all of the parent, and no validator gets out of that.
 * The reference that closes such a loop is replaced by what its target says itself.
 */
function withoutLoops(definitions: Record<string, JsonSchema>): Record<string, JsonSchema> {
  const [open, done] = [new Set<string>(), new Set<string>()];
  const mapParts = (schema: JsonSchema, change: (part: JsonSchema) => JsonSchema): JsonSchema => ({
    ...schema,
    ...(schema.anyOf && { anyOf: schema.anyOf.map(change) }),
    ...(schema.allOf && { allOf: schema.allOf.map(change) }),
  });
  const ownPart = ({ $ref, ...schema }: JsonSchema = {}): JsonSchema => mapParts(schema, ownPart);

  function cut(schema: JsonSchema): JsonSchema {
    const key = schema.$ref?.replace('#/$defs/', '');
    if (key && open.has(key)) return { ...ownPart(definitions[key]), ...ownPart(schema) };
    if (key) visit(key);
    return mapParts(schema, cut);
  }

  function visit(key: string): void {
    if (done.has(key)) return;
    open.add(key);
    definitions[key] = cut(definitions[key] ?? {});
    open.delete(key);
    done.add(key);
  }

  Object.keys(definitions).forEach(visit);
  return definitions;
}

function isList(given: unknown): given is unknown[] {
  return Array.isArray(given) && given.length > 0;
}

export function describedAs(text: unknown, limit = MAX_DESCRIPTION_LENGTH): { description?: string } {
  const whole = typeof text === 'string' ? text.trim() : '';
  if (whole === '') return {};
  return {
    description: whole.length > limit ? `${whole.slice(0, limit).replace(/\p{Surrogate}$/u, '')}…` : whole,
  };
}

function boundsOf(source: JsonSchema): JsonSchema {
  // OpenAPI 3.0 writes `exclusiveMinimum: true` beside `minimum`; 3.1 writes the number there.
  const exclusive = Object.entries({
    exclusiveMinimum: source.minimum,
    exclusiveMaximum: source.maximum,
  }).map(([keyword, bound]) => [keyword, source[keyword] === true ? bound : source[keyword]]);
  const bounds = [...BOUNDS.map((keyword) => [keyword, source[keyword]]), ...exclusive];
  const numbers = bounds.map(([keyword, bound]) => [keyword, Number.parseFloat(String(bound))]);
  return Object.fromEntries(numbers.filter(([, bound]) => Number.isFinite(bound)));
}

/** A pattern in another language's dialect is left for the service to check. */
function isPattern(pattern: unknown): boolean {
  try {
    return typeof pattern === 'string' && !/^\/.*\/\w*$/.test(pattern) && Boolean(new RegExp(pattern, 'u'));
  } catch {
    return false;
  }
}

function orNull(schema: JsonSchema): JsonSchema {
  const { description, ...rest } = schema;
  if (Object.keys(rest).length === 0) return schema;
  return { anyOf: [rest, { type: 'null' }], ...(description && { description }) };
}
