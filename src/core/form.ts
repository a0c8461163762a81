import type { ElicitRequestFormParams } from '@modelcontextprotocol/server';
import { UsageError } from './errors.ts';
import { type JsonSchema, type Schema, toJsonSchema } from './schema.ts';

type FormSchema = ElicitRequestFormParams['requestedSchema'];

const FORMATS = ['email', 'uri', 'date', 'date-time'];
const KEYWORDS = [
  ...['type', 'title', 'description', 'default', 'enum', 'enumNames'],
  ...['minLength', 'maxLength', 'minimum', 'maximum', 'minItems', 'maxItems'],
];

/** A schema as the flat form that clients can show. Rules that a form cannot state are checked on the answer. */
export function toForm(schema: Schema | undefined): FormSchema {
  const label = 'The schema of a question';
  const {
    type,
    properties = {},
    required,
  } = schema ? toJsonSchema(schema, 'input', label) : { type: 'object' };
  if (type !== 'object')
    throw new UsageError(`${label} must be an object.`, { hint: 'Use z.object({ … }).' });
  const fields = Object.entries(properties).map(([name, field]) => [name, toField(name, field)]);
  return { type, properties: Object.fromEntries(fields), ...(required && { required }) };
}

function toField(name: string, schema: JsonSchema): JsonSchema {
  const field: JsonSchema = Object.fromEntries(
    Object.entries(schema).filter(([keyword, value]) => {
      if (keyword === 'format') return FORMATS.includes(String(value));
      return KEYWORDS.includes(keyword) && Math.abs(Number(value)) !== Number.MAX_SAFE_INTEGER;
    }),
  );
  const choices = titledChoices(schema);
  if (choices) return { ...field, type: 'string', oneOf: choices };
  if (['string', 'number', 'integer', 'boolean'].includes(String(schema.type))) return field;
  const { items = {} } = schema;
  if (items.enum) return { ...field, items: { type: 'string', enum: items.enum } };
  if (titledChoices(items)) return { ...field, items: { anyOf: titledChoices(items) } };
  throw new UsageError(`A question cannot have a field like "${name}".`, {
    hint: 'A form holds text, numbers, booleans, choices and lists of choices.',
  });
}

function titledChoices({ anyOf, oneOf }: JsonSchema): JsonSchema[] | undefined {
  const options = anyOf ?? oneOf;
  if (!options?.every((option) => typeof option.const === 'string')) return undefined;
  return options.map((option) => ({ const: option.const, title: option.title ?? option.const }));
}
