import { isObject } from '../../core/json.ts';
import { portableSchema } from '../../core/portable-schema.ts';
import type { JsonSchema } from '../../core/schema.ts';
import { type Label, labelOf, labelOfItems, mayBePersonalNumber } from './labels.ts';
import type { RedactOptions, Redactor } from './redactor.ts';

/** What a masked or a shortened value may no longer meet. Types, names and required fields stay. */
const TOO_EXACT = new Set([
  ...['pattern', 'minLength', 'maxLength', 'contentEncoding', 'contentMediaType'],
  ...['minItems', 'uniqueItems', 'contains', 'minContains', 'maxContains', 'unevaluatedItems'],
  ...['propertyNames', 'patternProperties', 'minProperties', 'maxProperties', 'unevaluatedProperties'],
  ...['not', 'if', 'then', 'else', 'oneOf', 'dependencies', 'dependentRequired', 'dependentSchemas'],
]);
const NEVER_MASKED_FORMAT = /^(?:date|time|date-time|duration)$/;

type Adjust = (schema: JsonSchema, label: Label | undefined) => JsonSchema;

/** An output schema that results still fit once they are masked or cut. `adjust` sees each part of it. */
export function loosen(root: JsonSchema, adjust: Adjust = (schema) => schema): JsonSchema {
  function visit(given: JsonSchema, label: Label | undefined): JsonSchema {
    const schema: JsonSchema = Object.fromEntries(
      Object.entries(given).filter(([key]) => !TOO_EXACT.has(key)),
    );
    if (!NEVER_MASKED_FORMAT.test(String(schema.format))) delete schema.format;
    if (given.patternProperties) delete schema.additionalProperties;
    const { properties, additionalProperties, items, prefixItems, anyOf, allOf } = schema;
    if (isObject(properties)) {
      const visited = Object.entries(properties).map(([key, child]) => [key, visit(child, labelOf(key))]);
      schema.properties = Object.fromEntries(visited);
    }
    if (isObject(additionalProperties)) schema.additionalProperties = visit(additionalProperties, undefined);
    if (isObject(items)) schema.items = visit(items, labelOfItems(label));
    if (Array.isArray(prefixItems))
      schema.prefixItems = prefixItems.map((child) => visit(child, labelOfItems(label)));
    if (Array.isArray(anyOf)) schema.anyOf = anyOf.map((child) => visit(child, label));
    if (Array.isArray(allOf)) schema.allOf = allOf.map((child) => visit(child, label));
    return adjust(schema, label);
  }
  return visit(portableSchema(root), undefined);
}

/** Also lets a mask stand where a choice or a number would be masked. */
export function schemaForMasked(root: JsonSchema, redactor: Redactor, options: RedactOptions): JsonSchema {
  return loosen(root, (schema, label) => {
    const isMaskable =
      label === 'secret' || label === 'phone' || redactor.json(schema.enum, options) !== schema.enum;
    if (isMaskable) delete schema.enum;
    const types = [schema.type].flat();
    const isNumber = types.includes('number') || types.includes('integer');
    if (!isNumber || !options.personalData || !mayBePersonalNumber(label)) return schema;
    return { anyOf: [schema, { type: 'string' }] };
  });
}
