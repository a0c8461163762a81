import { isObject, setOwn } from './json.ts';
import { type JsonSchema, resolveReference } from './schema.ts';
import { didYouMean } from './suggest.ts';

const MAX_PROBLEMS = 10;

interface Conformed {
  value: unknown;
  /** A sentence for each key that the schema does not know. */
  problems: string[];
}

/**
 * Reads values as a schema intends them, since models and shells send `"5"` for 5, JSON as text, and
 * `null` for "not given". Text is left alone wherever text is allowed. Validation is a later step.
 */
export function conformer(root: JsonSchema): (value: unknown) => Conformed {
  const formsBySchema = new WeakMap<JsonSchema, JsonSchema[]>();

  /** The alternatives that a schema allows, with references, unions and intersections resolved. */
  function formsOf(schema: JsonSchema | boolean | undefined): JsonSchema[] {
    if (!isObject(schema)) return [{}];
    const known = formsBySchema.get(schema);
    if (known) return known;
    formsBySchema.set(schema, []); // Ends a reference that leads straight back here.
    const { $ref, anyOf, oneOf, allOf = [], ...own } = schema;
    const factors = allOf.map(formsOf);
    if ($ref) factors.push(formsOf(resolveReference($ref, root)));
    for (const union of [anyOf, oneOf]) if (union) factors.push(union.flatMap(formsOf));
    const forms = factors.reduce((left, right) => left.flatMap((a) => right.map((b) => merge(a, b))), [own]);
    formsBySchema.set(schema, forms);
    return forms;
  }

  function read(given: unknown, forms: JsonSchema[], path: string, problems: string[]): unknown {
    const value = typeof given === 'string' ? fromText(given, forms) : given;
    if (typeof value !== 'object' || value === null) return value;
    const fitting = forms.length === 1 ? forms : forms.filter((form) => allows(form, value));
    if (isObject(value)) return readObject(value, narrow(fitting, value), path, problems);
    const formsAt = (index: number): JsonSchema[] =>
      fitting.flatMap((form) => formsOf(form.prefixItems?.[index] ?? form.items));
    const fixedPlaces = Math.max(0, ...fitting.map((form) => form.prefixItems?.length ?? 0));
    const rest = formsAt(fixedPlaces);
    return (value as unknown[]).map((item, index) => {
      return read(item, index < fixedPlaces ? formsAt(index) : rest, `${path}${index}.`, problems);
    });
  }

  function readObject(
    given: Record<string, unknown>,
    forms: JsonSchema[],
    path: string,
    problems: string[],
  ): unknown {
    if (!forms.some((form) => allows(form, given))) return given;
    const result: Record<string, unknown> = {};
    for (const key of Object.keys(given)) {
      const value = given[key];
      let keyForms: JsonSchema[] | undefined;
      for (const form of forms) {
        const schema = schemaOfKey(form, key);
        if (schema) keyForms = keyForms ? keyForms.concat(formsOf(schema)) : formsOf(schema);
      }
      if (!keyForms) {
        if (problems.length < MAX_PROBLEMS) problems.push(unknownKey(key, forms, path));
      } else if (value !== null || keyForms.some((form) => allows(form, null))) {
        setOwn(result, key, read(value, keyForms, `${path}${key}.`, problems));
      }
    }
    return result;
  }

  return (value) => {
    const problems: string[] = [];
    return { value: read(value, formsOf(root), '', problems), problems };
  };
}

function merge(a: JsonSchema, b: JsonSchema): JsonSchema {
  const properties = a.properties && b.properties && { properties: { ...a.properties, ...b.properties } };
  return { ...a, ...b, ...properties };
}

function typeOf(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

function fixedValues(schema: JsonSchema | undefined): unknown[] | undefined {
  return isObject(schema) && 'const' in schema ? [schema.const] : schema?.enum;
}

function allows(form: JsonSchema, value: unknown): boolean {
  const type = typeOf(value);
  if (form.type === type) return true;
  if (form.type === undefined) return fixedValues(form)?.some((fixed) => typeOf(fixed) === type) ?? true;
  return [form.type]
    .flat()
    .some((allowed) => allowed === type || (allowed === 'integer' && type === 'number'));
}

function fromText(text: string, forms: JsonSchema[]): unknown {
  if (forms.some((form) => allows(form, text))) return text;
  try {
    const value: unknown = JSON.parse(text);
    const isRounded = typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
    return !isRounded && forms.some((form) => allows(form, value)) ? value : text;
  } catch {
    return text;
  }
}

/** Picks the member of a union that an object means, so that another member's keys are not let through. */
function narrow(forms: JsonSchema[], given: Record<string, unknown>): JsonSchema[] {
  if (forms.length < 2) return forms;
  const keys = Object.keys(given).filter((key) => given[key] !== null);
  const tagged = forms.filter((form) =>
    keys.every((key) => fixedValues(form.properties?.[key])?.includes(given[key]) ?? true),
  );
  const candidates = tagged.length > 0 ? tagged : forms;
  const strangers = candidates.map((form) => keys.filter((key) => !schemaOfKey(form, key)).length);
  const fewest = Math.min(...strangers);
  const best = candidates.filter((_, index) => strangers[index] === fewest);
  return fewest === 0 ? best : best.slice(0, 1);
}

/** An object that lists its properties takes no others, unless it says so. */
function schemaOfKey(form: JsonSchema, key: string): JsonSchema | boolean | undefined {
  if (form.properties && Object.hasOwn(form.properties, key)) return form.properties[key];
  if (form.patternProperties) return true;
  return form.additionalProperties ?? !form.properties;
}

function unknownKey(key: string, forms: JsonSchema[], path: string): string {
  const known = [...new Set(forms.flatMap((form) => Object.keys(form.properties ?? {})))];
  const choices = known.length > 0 ? `The known keys are ${known.join(', ')}.` : 'No keys are taken here.';
  return `Unknown key ${JSON.stringify(`${path}${key}`.slice(0, 200))}. ${didYouMean(key, known) ?? choices}`;
}
