import { isObject } from '../../core/json.ts';
import type { JsonSchema } from '../../core/schema.ts';
import {
  bodySchema,
  type Encoding,
  entriesOf,
  follow,
  isJsonType,
  type OpenApiDocument,
  type Parameter,
  parameterSchema,
  part,
  type Style,
} from './openapi.ts';
import type { Operation } from './operations.ts';
import { describedAs, SchemaConverter } from './schemas.ts';
import { UPLOAD } from './uploads.ts';

/** The arguments of an operation's tool, and where in the request each goes. */
export interface Inputs {
  schema: JsonSchema;
  parameters: ({ argument: string; isJson: boolean } & Pick<Parameter, 'name' | 'in'> & Style)[];
  body: BodyPlan | undefined;
  /** The service demands an `Idempotency-Key`. */
  needsKey: boolean;
}

export interface BodyPlan {
  /** For a raw body, all that the service takes. */
  mediaType: string;
  kind: 'json' | 'form' | 'multipart' | 'raw';
  isRequired: boolean;
  /** The argument that holds it whole. Without one, each argument that is no parameter is a field of it. */
  argument: string | undefined;
  /** The fields that are files. */
  files: string[];
  encoding: Encoding;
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
  const declared = parametersOf(operation, document);
  const parameters: Inputs['parameters'] = [];

  function add(wanted: string, schema: JsonSchema, isRequired: boolean | undefined): string {
    let name = wanted;
    for (let count = 2; properties.has(name); count++) name = `${wanted}_${count}`;
    properties.set(name, schema);
    if (isRequired) required.push(name);
    return name;
  }

  for (const parameter of declared) {
    const { name, in: place, style, explode, content } = parameter;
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
    const argument = add(portable || 'value', shown, parameter.required || place === 'path');
    parameters.push({
      argument,
      name,
      in: place,
      style,
      explode,
      isJson: Object.keys(content).some(isJsonType),
    });
  }

  function addBody(): BodyPlan | undefined {
    if (operation.method === 'GET' || operation.method === 'HEAD') return undefined;
    const {
      content,
      required: isRequired,
      description,
    } = part('Its body', bodySchema, operation.requestBody, document);
    const declaredType = preferredType(Object.keys(content));
    if (!declaredType) return undefined;
    const { schema, encoding = {} } = content[declaredType] ?? {};
    const isAnyJson = declaredType === '*/*' && !isFile(schema, document);
    const chosenType = isAnyJson ? 'application/json' : declaredType;
    const kind = kindOf(chosenType);
    const mediaType = kind === 'raw' ? Object.keys(content).join(', ') : chosenType;
    const fields = kind === 'raw' ? undefined : fieldsOf(schema, document);
    const names = Object.keys(fields?.properties ?? {});
    const files = kind === 'multipart' ? takeFiles(fields?.properties ?? {}, document) : [];
    const plan = { mediaType, kind, isRequired, files, encoding };

    if (names.length > 0 && names.every((name) => PORTABLE_NAME.test(name) && !properties.has(name))) {
      const converted = converter.convert(fields);
      for (const [name, field] of Object.entries(converted.properties ?? {})) {
        add(name, field, isRequired && converted.required?.includes(name));
      }
      return { ...plan, argument: undefined };
    }
    const whole =
      kind === 'raw'
        ? { ...UPLOAD, description: `${description ?? ''} As ${mediaType}.`.trim() }
        : converter.convert(files.length > 0 ? { type: 'object', ...fields } : schema);
    return { ...plan, argument: add('body', { ...describedAs(description), ...whole }, isRequired) };
  }

  const body = addBody();
  const schema = {
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    $defs: converter.definitions(),
  };
  const needsKey = declared.some(({ name, required }) => required && /^idempotency-key$/i.test(name));
  return { schema, parameters, body, needsKey };
}

/** An operation's own parameter replaces that of its path. A variable of the path may be left undeclared. */
function parametersOf({ path, parameters }: Operation, document: OpenApiDocument): Parameter[] {
  const variables = Array.from(path.matchAll(/\{([^}]+)\}/g), ([, name = '']) => name);
  const usable = [
    ...variables.map((name) => ({ name, in: 'path', schema: { type: 'string' } })),
    ...parameters,
  ]
    .map((given) => part('One of its parameters', parameterSchema, given, document))
    .filter(({ name, in: place }) => place !== 'path' || variables.includes(name));
  return [...new Map(usable.map((parameter) => [`${parameter.in} ${parameter.name}`, parameter])).values()];
}

function preferredType(types: string[]): string | undefined {
  return (
    types.find((type) => type.startsWith('application/json')) ??
    types.find(isJsonType) ??
    types.find((type) => kindOf(type) !== 'raw') ??
    types[0]
  );
}

function kindOf(mediaType: string): BodyPlan['kind'] {
  if (isJsonType(mediaType)) return 'json';
  if (/^multipart\//i.test(mediaType)) return 'multipart';
  return /^application\/x-www-form-urlencoded/i.test(mediaType) ? 'form' : 'raw';
}

/** The fields of a schema that is one closed object, with `allOf` merged; otherwise `undefined`. */
function fieldsOf(
  given: JsonSchema | undefined,
  document: OpenApiDocument,
  seen = new Set<string>(),
): JsonSchema | undefined {
  if (given?.$ref && seen.has(given.$ref)) return {};
  if (given?.$ref) seen.add(given.$ref);
  const schema = follow(given, document);
  if (!isObject(schema) || schema.oneOf || schema.anyOf || schema.additionalProperties) return undefined;
  const parts = [...[schema.allOf ?? []].flat().map((each) => fieldsOf(each, document, seen)), schema];
  if (parts.includes(undefined)) return undefined;
  const properties = new Map<string, JsonSchema>();
  for (const [name, field] of parts.flatMap((each) =>
    entriesOf<JsonSchema>(follow(each?.properties, document)),
  )) {
    properties.set(name, { ...properties.get(name), ...field });
  }
  const required = parts.flatMap((each) => (Array.isArray(each?.required) ? each.required : []));
  return { properties: Object.fromEntries(properties), required };
}

/** Gives each field that is a file, or a list of them, the schema of an upload, and returns their names. */
function takeFiles(fields: Record<string, JsonSchema>, document: OpenApiDocument): string[] {
  return Object.keys(fields).filter((name) => {
    const field = follow(fields[name], document);
    // An optional file is often written as a file or null.
    const forms = [field, field?.anyOf, field?.oneOf].flat().map((form) => follow(form, document));
    const isList = forms.some((form) => isFile(form?.items, document));
    if (field?.readOnly || !(isList || forms.some((form) => isFile(form, document)))) return false;
    fields[name] = {
      description: field?.description,
      ...(isList ? { type: 'array', items: UPLOAD } : UPLOAD),
    };
    return true;
  });
}

function isFile(given: JsonSchema | undefined, document: OpenApiDocument): boolean {
  const { type, format, contentMediaType, contentEncoding } = follow(given, document) ?? {};
  return format === 'binary' || type === 'file' || (contentMediaType !== undefined && !contentEncoding);
}
