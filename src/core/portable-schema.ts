import { isObject } from './json.ts';
import { type JsonSchema, resolveReference } from './schema.ts';

const DROPPED = new Set(['$schema', '$id', '$anchor', '$comment', '$defs', 'definitions', 'additionalItems']);
const HOLDS_ONE = new Set(['items', 'additionalProperties', 'contains', 'not', 'if', 'then', 'else']);
const HOLDS_LIST = new Set(['anyOf', 'oneOf', 'allOf', 'prefixItems']);
const HOLDS_MAP = new Set(['properties', 'patternProperties', 'dependentSchemas']);
/** Shared references can multiply at each level, so only this many are written out. */
const MAX_INLINED = 2000;

/**
 * Rewrites a schema into the subset that every host and model API takes: no dialect, no references, no
 * union at the root, and `items` on every array. It accepts at least what the original accepts.
 */
export function portableSchema(root: JsonSchema): JsonSchema {
  let inlined = 0;

  function rewrite(node: unknown, open: readonly JsonSchema[]): JsonSchema {
    if (!isObject(node)) return node === false ? { not: {} } : {};
    const { $ref, ...schema } = node as JsonSchema;
    const result: JsonSchema = typeof $ref === 'string' ? inline($ref, open) : {};
    const each = (child: unknown): JsonSchema => rewrite(child, open);
    for (const [keyword, value] of Object.entries(schema)) {
      if (DROPPED.has(keyword) || isImplied(keyword, value)) continue;
      if (keyword === 'const') result.enum = [value];
      else if (keyword === 'items' && Array.isArray(value)) result.prefixItems = value.map(each);
      else if (HOLDS_ONE.has(keyword)) result[keyword] = isObject(value) ? each(value) : value;
      else if (HOLDS_LIST.has(keyword) && Array.isArray(value)) {
        result[keyword === 'oneOf' && !schema.anyOf ? 'anyOf' : keyword] = value.map(each);
      } else if (HOLDS_MAP.has(keyword) && isObject(value)) {
        result[keyword] = Object.fromEntries(Object.entries(value).map(([key, child]) => [key, each(child)]));
      } else result[keyword] = value;
    }
    if ([result.type].flat().includes('array') && !isObject(result.items)) {
      result.items = result.prefixItems && result.items === false ? anyOf(result.prefixItems) : {};
    }
    return result;
  }

  function inline(reference: string, open: readonly JsonSchema[]): JsonSchema {
    const target = resolveReference(reference, root);
    if (!target) return {};
    if (!open.includes(target) && inlined++ < MAX_INLINED) return rewrite(target, [...open, target]);
    const note = open.includes(target) ? { description: 'Nests: the same shape again.' } : {};
    return rewrite({ ...(target.type && { type: target.type }), ...note }, open);
  }

  return mergeRoot(rewrite(root, [root]));
}

/** Keywords that say nothing to a model and cost it tokens. */
function isImplied(keyword: string, value: unknown): boolean {
  if (keyword === 'propertyNames') return JSON.stringify(value) === '{"type":"string"}';
  if (keyword === 'minimum') return value === Number.MIN_SAFE_INTEGER;
  return keyword === 'maximum' && value === Number.MAX_SAFE_INTEGER;
}

/** Turns a union or an intersection of objects into one object with all of their properties. */
function mergeRoot(schema: JsonSchema): JsonSchema {
  const { anyOf: options = [], allOf: parts = [], ...own } = schema;
  const alternatives = options.map(mergeRoot);
  const always = [own, ...parts.map(mergeRoot)];
  const all = [...always, ...alternatives];
  if (all.length === 1 || all.some(({ type }) => type !== undefined && type !== 'object')) return schema;

  const variants = new Map<string, JsonSchema[]>();
  for (const [key, property] of all.flatMap(({ properties = {} }) => Object.entries(properties))) {
    variants.set(key, [...(variants.get(key) ?? []), property]);
  }
  const inEvery = (key: string): boolean => alternatives.every(({ required }) => required?.includes(key));
  const required = new Set([
    ...always.flatMap((part) => part.required ?? []),
    ...(alternatives[0]?.required ?? []).filter(inEvery),
  ]);
  const forms = alternatives.length > 1 ? `Give one of: ${alternatives.map(describeForm).join(' or ')}.` : '';
  const description = `${own.description ?? ''} ${forms}`.trim();
  return {
    ...own,
    type: 'object',
    ...(description && { description }),
    properties: Object.fromEntries([...variants].map(([key, schemas]) => [key, anyOf(schemas)])),
    ...(required.size > 0 && { required: [...required] }),
  };
}

function anyOf(schemas: JsonSchema[]): JsonSchema {
  const distinct = [...new Map(schemas.map((schema) => [JSON.stringify(schema), schema])).values()];
  const [first = {}] = distinct;
  if (distinct.length <= 1) return first;
  if (!distinct.every((schema) => schema.enum && schema.type === first.type)) return { anyOf: distinct };
  return { ...first, enum: [...new Set(distinct.flatMap((schema) => schema.enum))] };
}

function describeForm({ properties = {}, required = [] }: JsonSchema): string {
  const fields = [...new Set([...Object.keys(properties), ...required])].map((key) => {
    const values = properties[key]?.enum;
    const fixed = values?.length === 1 ? `: ${JSON.stringify(values[0])}` : '';
    return `${key}${required.includes(key) ? '' : '?'}${fixed}`;
  });
  return `{${fields.join(', ')}}`;
}
