import { isObject } from '../core/json.ts';
import { type JsonSchema, resolveReference } from '../core/schema.ts';

const MAX_NESTING = 2;
const MAX_CHOICES = 8;

/** A schema with its reference followed, and without the `null` that marks it as optional. */
export function plainForm(given: unknown, root: JsonSchema): JsonSchema {
  const follow = (each: unknown): JsonSchema => {
    const schema: JsonSchema = isObject(each) ? each : {};
    return typeof schema.$ref === 'string' ? { ...resolveReference(schema.$ref, root), ...schema } : schema;
  };
  const { anyOf, oneOf, ...own } = follow(given);
  const members = (anyOf ?? oneOf ?? []).map(follow).filter((member) => member.type !== 'null');
  if (members.length > 1) return { ...own, anyOf: members };
  const types = [own.type ?? []].flat().filter((type) => type !== 'null');
  return { ...members[0], ...own, ...(types.length === 1 && { type: types[0] }) };
}

/** Each parameter as TypeScript would declare it, such as `limit?: integer = 20`. */
export function parametersOf(schema: JsonSchema, root: JsonSchema = schema, depth = 0): string[] {
  return Object.entries(schema.properties ?? {}).map(([name, given]) => {
    const field = plainForm(given, root);
    const fallback =
      field.default === undefined || field.default === null ? '' : ` = ${JSON.stringify(field.default)}`;
    return `${name}${schema.required?.includes(name) ? '' : '?'}: ${typeOf(field, root, depth)}${fallback}`;
  });
}

function typeOf(schema: JsonSchema, root: JsonSchema, depth: number): string {
  const values = 'const' in schema ? [schema.const] : schema.enum;
  if (values) {
    const shown = values.slice(0, MAX_CHOICES).map((value) => JSON.stringify(value));
    return [...shown, ...(values.length > MAX_CHOICES ? ['…'] : [])].join(' | ');
  }
  const inner = (member: unknown, levels: number): string =>
    typeOf(plainForm(member, root), root, depth + levels);
  if (depth < MAX_NESTING) {
    // Half a level keeps the members readable, and still ends a schema that refers to itself.
    if (schema.anyOf) return [...new Set(schema.anyOf.map((member) => inner(member, 0.5)))].join(' | ');
    if (schema.type === 'array')
      return inner(schema.items, 0.5)
        .replace(/^[^{].* \| .*$/, '($&)')
        .concat('[]');
    const fields = parametersOf(schema, root, depth + 1);
    if (fields.length > 0) return `{ ${fields.join(', ')} }`;
  }
  return [schema.type ?? 'any'].flat().join(' | ');
}
