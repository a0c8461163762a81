import { UsageError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { type JsonSchema, resolveReference } from '../../core/schema.ts';

// The parts of an OpenAPI document that are read here. Any object can be a `$ref`: see `follow`.

export interface OpenApiDocument extends JsonSchema {
  info?: { title?: string };
  servers?: ServerEntry[];
  paths?: Record<string, PathItem>;
  security?: Security;
  components?: { securitySchemes?: Record<string, SecurityScheme> };
}

interface ServerEntry {
  url?: string;
  variables?: Record<string, { default?: string }>;
}

/** Alternatives, each of which names the schemes that it needs. */
export type Security = Record<string, unknown>[];

export interface SecurityScheme {
  type?: string;
  scheme?: string;
  name?: string;
  in?: string;
}

type PathItem = Pick<OperationObject, 'parameters' | 'servers'> & Record<string, unknown>;

export interface OperationObject {
  operationId?: string;
  summary?: string;
  description?: string;
  deprecated?: boolean;
  tags?: string[];
  servers?: ServerEntry[];
  parameters?: Parameter[];
  requestBody?: { required?: boolean; description?: string; content?: Content };
  security?: Security;
}

export type Content = Record<string, { schema?: JsonSchema; encoding?: Record<string, Style> } | null>;

export interface Style {
  style?: string | undefined;
  explode?: boolean | undefined;
}

export interface Parameter extends Style {
  name: string;
  in: string;
  required?: boolean;
  description?: string;
  schema?: JsonSchema;
  content?: Content;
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

export function isJsonType(mediaType: string): boolean {
  return /[/+]json\s*(;|$)/i.test(mediaType);
}
