import { z } from '../../author/index.ts';
import { UsageError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { describeIssues, type JsonSchema, resolveReference } from '../../core/schema.ts';

// The parts of an OpenAPI document that are read here. Any object can be a `$ref`, so each is checked by `part`.
// What only describes is dropped when it is malformed; what shapes a request is not guessed at.

export type OpenApiDocument = JsonSchema;

/** YAML reads an unquoted 8080 as a number, and a key with nothing after it as null. */
const text = z.union([z.string(), z.number().transform(String)]);
const flag = z.union([z.boolean(), z.stringbool()], 'must be true or false');
const object = <Shape extends z.ZodRawShape>(shape: Shape) => z.preprocess(withoutNulls, z.object(shape));
const prose = text.optional().catch(undefined);

const servers = z
  .array(object({ url: text, variables: z.record(z.string(), object({ default: prose })).optional() }))
  .optional()
  .catch(undefined);

/** Alternatives, each of which names the schemes that it needs. */
export const securitySchema = z.array(z.record(z.string(), z.unknown())).nullish();

export const schemeSchema = object({
  type: text.optional(),
  scheme: text.optional(),
  name: text.optional(),
  in: z.string().toLowerCase().optional(),
});

/** The document, a path or an operation. Each hands its servers and parameters down to the next. */
export const levelSchema = object({
  servers,
  operationId: prose,
  summary: prose,
  description: prose,
  deprecated: flag.optional().catch(undefined),
  tags: z.preprocess((tags) => [tags ?? []].flat().map(String), z.array(z.string())),
  parameters: z.unknown().optional(),
  requestBody: z.unknown().optional(),
  security: z.unknown().optional(),
});

const style = { style: text.optional(), explode: flag.optional() };
const encoding = z.record(z.string(), object({ ...style, contentType: text.optional() }));
const schema = z.custom<JsonSchema>().optional();
const content = z.record(z.string(), object({ schema, encoding: encoding.default({}) })).default({});

export const parameterSchema = object({
  name: text,
  in: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['path', 'query', 'header', 'cookie'])),
  required: flag.optional(),
  description: prose,
  ...style,
  schema,
  content,
});

export const bodySchema = object({ required: flag.default(false), description: prose, content });

export type Level = z.output<typeof levelSchema>;
export type Parameter = z.output<typeof parameterSchema>;
export type SecurityScheme = z.output<typeof schemeSchema>;
export type Style = Pick<Parameter, 'style' | 'explode'>;
export type Encoding = z.output<typeof encoding>;

function withoutNulls(given: unknown): unknown {
  if (!isObject(given)) return given ?? {};
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
}

/** A node of the document, followed and checked. `name` says in an error which it is. */
export function part<T>(name: string, shape: z.ZodType<T>, node: unknown, document: OpenApiDocument): T {
  const checked = shape.safeParse(follow(node, document));
  if (checked.success) return checked.data;
  throw new UsageError(`${name} is malformed. ${describeIssues(checked.error.issues).join(' ')}`);
}

const MAX_HOPS = 50;

/** What a node stands for, with the fields written beside each `$ref` on the way. */
export function follow<T>(node: T, document: OpenApiDocument): T {
  let current: unknown = node;
  for (let hops = 0; isObject(current) && typeof current.$ref === 'string'; hops++) {
    const { $ref, ...beside } = current;
    if (hops === MAX_HOPS) throw new UsageError(`The reference ${$ref} leads round in a circle.`);
    current = { ...targetOf($ref, document), ...beside };
  }
  return current as T;
}

export function targetOf(reference: string, document: OpenApiDocument): JsonSchema {
  const target = resolveReference(reference, document);
  if (!target) throw new UsageError(`The reference ${reference} leads nowhere.`);
  return target;
}

/** The members of what should be a map. */
export function entriesOf<T = unknown>(node: unknown): [string, T][] {
  return isObject(node) ? (Object.entries(node) as [string, T][]) : [];
}

export function isJsonType(mediaType: string): boolean {
  return /[/+]json\s*(;|$)/i.test(mediaType);
}
