import type { JsonSchema } from '../../core/schema.ts';
import { follow, isJsonType, type OpenApiDocument, type Parameter, type Style } from './openapi.ts';
import type { Operation } from './operations.ts';
import { describedAs, SchemaConverter } from './schemas.ts';

/** The arguments of an operation's tool, and where in the request each goes. */
export interface Inputs {
  schema: JsonSchema;
  /** By argument name. */
  parameters: Map<string, Parameter>;
  body: BodyPlan | undefined;
}

export interface BodyPlan {
  mediaType: string;
  isRequired: boolean;
  /** The argument that holds it whole. Without one, each argument that is no parameter is a field of it. */
  argument: string | undefined;
  /** The fields that are files. */
  files: string[];
  styles: Record<string, Style>;
}

/** Headers that route, frame or authenticate a request, which no argument may set. */
const RESERVED_HEADER =
  /^(host|authorization|cookie|accept(-encoding)?|content-(type|length|encoding)|transfer-encoding|connection|upgrade|expect|te|keep-alive|idempotency-key|forwarded|proxy-.*|x-(forwarded-.*|real-ip|(original|rewrite)-ur[li]|(http-)?method(-override)?))$/i;
/** What every model API takes as the name of an argument. */
const PORTABLE_NAME = /^[\w.-]{1,64}$/;

/** `isFixed` tells the parameters that the settings fill in. */
export function inputsOf(
  operation: Operation,
  document: OpenApiDocument,
  isFixed: (place: string, name: string) => boolean,
): Inputs {
  const converter = new SchemaConverter(document);
  const properties = new Map<string, JsonSchema>();
  const required: string[] = [];
  const parameters = new Map<string, Parameter>();

  function add(wanted: string, schema: JsonSchema, isRequired: boolean | undefined): string {
    let name = wanted;
    for (let count = 2; properties.has(name); count++) name = `${wanted}_${count}`;
    properties.set(name, schema);
    if (isRequired) required.push(name);
    return name;
  }

  for (const parameter of parametersOf(operation, document)) {
    const { name, in: place, content = {} } = parameter;
    if (isFixed(place, name) || (place === 'header' && RESERVED_HEADER.test(name))) continue;
    const given = parameter.schema ?? Object.values(content)[0]?.schema;
    const schema = { ...converter.convert(given), ...describedAs(parameter.description) };
    const portable = name
      .replace(/[^\w.-]+/g, ' ')
      .trim()
      .replaceAll(' ', '_')
      .slice(0, 60);
    const shown =
      portable === name ? schema : { ...schema, description: `${name}. ${schema.description ?? ''}`.trim() };
    parameters.set(add(portable || 'value', shown, parameter.required || place === 'path'), parameter);
  }

  function addBody(): BodyPlan | undefined {
    const {
      content = {},
      required: isRequired = false,
      description,
    } = follow(operation.requestBody, document) ?? {};
    const mediaType = preferredType(Object.keys(content));
    if (!mediaType || operation.method === 'GET' || operation.method === 'HEAD') return undefined;
    const { schema, encoding: styles = {} } = content[mediaType] ?? {};
    const isStructured = isJsonType(mediaType) || /form|\*\/\*/.test(mediaType);
    const fields = isStructured ? fieldsOf(schema, document) : undefined;
    const names = Object.keys(fields?.properties ?? {});
    const files = names.filter((name) => isFile(fields?.properties?.[name], document));
    const plan = { mediaType: mediaType.replace('*/*', 'application/json'), isRequired, files, styles };

    if (names.length > 0 && names.every((name) => PORTABLE_NAME.test(name) && !properties.has(name))) {
      const converted = converter.convert(fields);
      for (const [name, field] of Object.entries(converted.properties ?? {})) {
        add(name, field, isRequired && converted.required?.includes(name));
      }
      return { ...plan, argument: undefined };
    }
    const whole = isStructured
      ? converter.convert(schema)
      : { type: 'string', description: `As ${mediaType}.` };
    return { ...plan, argument: add('body', { ...describedAs(description), ...whole }, isRequired) };
  }

  const body = addBody();
  const schema = {
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    $defs: converter.definitions(),
  };
  return { schema, parameters, body };
}

/** An operation's own parameter replaces that of its path. A variable of the path may be left undeclared. */
function parametersOf({ path, parameters = [] }: Operation, document: OpenApiDocument): Parameter[] {
  const variables = Array.from(path.matchAll(/\{([^}]+)\}/g), ([, name = '']) => name);
  const all: Parameter[] = [
    ...variables.map((name) => ({ name, in: 'path', schema: { type: 'string' } })),
    ...parameters
      .map((given) => follow(given, document))
      .map((given) => ({ ...given, name: String(given.name) })),
  ];
  const usable = all.filter(({ name, in: place }) =>
    place === 'path' ? variables.includes(name) : ['query', 'header', 'cookie'].includes(place),
  );
  return [...new Map(usable.map((parameter) => [`${parameter.in} ${parameter.name}`, parameter])).values()];
}

function preferredType(types: string[]): string | undefined {
  return (
    types.find((type) => type.startsWith('application/json')) ??
    types.find(isJsonType) ??
    types.find((type) => type.includes('form')) ??
    types[0]
  );
}

/** The fields of a schema that is one closed object, with `allOf` merged; otherwise `undefined`. */
function fieldsOf(
  given: JsonSchema | undefined,
  document: OpenApiDocument,
  depth = 0,
): JsonSchema | undefined {
  const schema = follow(given, document);
  if (!schema || schema.oneOf || schema.anyOf || schema.additionalProperties || depth > 10) return undefined;
  const parts = [...(schema.allOf ?? []).map((part) => fieldsOf(part, document, depth + 1)), schema];
  if (parts.includes(undefined)) return undefined;
  const properties = new Map<string, JsonSchema>();
  for (const [name, field] of parts.flatMap((part) => Object.entries(part?.properties ?? {}))) {
    properties.set(name, { ...properties.get(name), ...field });
  }
  const required = parts.flatMap((part) => (Array.isArray(part?.required) ? part.required : []));
  return { properties: Object.fromEntries(properties), required };
}

function isFile(given: JsonSchema | undefined, document: OpenApiDocument): boolean {
  const schema = follow(given, document);
  const { format, contentMediaType } = follow(schema?.items, document) ?? schema ?? {};
  return format === 'binary' || contentMediaType !== undefined;
}
