import { randomUUID } from 'node:crypto';
import { unescape as percentDecode } from 'node:querystring';
import { ToolError } from '../../author/index.ts';
import { isObject } from '../../core/json.ts';
import type { HttpRequest } from '../http/client.ts';
import type { Arguments } from './arguments.ts';
import type { Fixed } from './credentials.ts';
import { stringifyExact } from './exact-json.ts';
import type { BodyPlan, Inputs } from './inputs.ts';
import { isJsonType } from './openapi.ts';
import { asText, inline, joinPairs, type Pair, pairsOf, percentEncode } from './styles.ts';

/** All of a request that does not depend on the arguments. */
export interface Route extends Inputs {
  method: string;
  base: URL;
  path: string;
  fixed: Fixed[];
  /** The query keys that the settings own, or that make a framework run another method. */
  isReservedKey(name: string): boolean;
  /** Another operation, as `GET /path`, that the service could take this decoded path for. */
  rivalAt(path: string): string | undefined;
  /** The service demands an `Idempotency-Key`. */
  needsKey: boolean;
}

export async function buildRequest(
  route: Route,
  args: Arguments,
  requestId: string | undefined,
): Promise<Omit<HttpRequest, 'signal'>> {
  const variables = new Map<string, string>();
  const pairs: Record<string, Pair[]> = { query: [], cookie: [] };
  const headers: Record<string, string> = { accept: 'application/json, */*;q=0.5' };

  for (const [argument, parameter] of route.parameters) {
    const given = Object.hasOwn(args, argument) ? args[argument] : null;
    if (given === null) continue;
    const { name, in: place } = parameter;
    const value = Object.keys(parameter.content ?? {}).some(isJsonType) ? stringifyExact(given) : given;
    if (place === 'path') variables.set(name, inline(name, value, parameter, percentEncode));
    else if (place === 'header')
      headers[name.toLowerCase()] = headerValue(argument, inline(name, value, parameter, String));
    else {
      const added = pairsOf(name, value, parameter);
      const [taken] = added.find(([key]) => key !== name && route.isReservedKey(key)) ?? [];
      if (taken) throw invalid(`${argument} cannot have the key "${taken}".`);
      pairs[place] = pairs[place]?.concat(added) ?? [];
    }
  }

  const { body, type } = await encodeBody(route, args);
  if (type) headers['content-type'] = type;
  const key = requestId ?? (route.needsKey ? randomUUID() : undefined);
  if (key) headers['idempotency-key'] = key.replace(/[^!-~]+/g, percentEncode);
  for (const { place, name, value } of route.fixed) {
    if (place === 'header') headers[name.toLowerCase()] = value;
    else pairs[place]?.push([name, place === 'query' ? percentEncode(value) : value]);
  }
  if (pairs.cookie?.length)
    headers.cookie = [headers.cookie ?? [], joinPairs(pairs.cookie, '; ')].flat().join('; ');
  return { method: route.method, url: urlOf(route, variables, pairs.query ?? []), headers, body };
}

function urlOf({ base, path, rivalAt }: Route, variables: Map<string, string>, query: Pair[]): URL {
  // Some documents tell operations apart by a fixed query or a fragment in the path.
  const [, template = '', fixedQuery] = /^\/?([^?#]*)(?:\?([^#]*))?/.exec(path) ?? [];
  const fill = (text: string): string =>
    text.replace(/\{([^}]+)\}/g, (_whole, name) => variables.get(name) ?? '');
  const segments = template.split('/').map((segment) => {
    const filled = fill(segment);
    // Encoding is not enough: URLs drop "." and "..", and some servers decode %2F before they route.
    if (filled !== segment && (filled === '' || /(^|%2F|%5C)\.\.?($|%2F|%5C|%3B)/.test(filled))) {
      throw invalid(`${segment} in the path cannot be empty, or hold "." or ".." as a step.`);
    }
    return filled;
  });
  const rival = variables.size > 0 && rivalAt(percentDecode(segments.join('/')));
  if (rival) throw invalid(`They would turn the path into that of another operation, ${rival}.`);
  const url = new URL(base.origin);
  url.pathname = [base.pathname.replace(/\/+$/, ''), ...segments].join('/');
  url.search = [fill(fixedQuery ?? ''), joinPairs(query)].filter(Boolean).join('&');
  return url;
}

function headerValue(argument: string, text: string): string {
  if (/^[\t -~]*$/.test(text)) return text;
  throw invalid(`${argument} goes in a header, so it can hold only printable ASCII, on one line.`);
}

async function encodeBody(
  { body: plan, parameters }: Route,
  args: Arguments,
): Promise<{ body?: string | Uint8Array; type?: string }> {
  if (!plan) return {};
  const fields = Object.entries(args).filter(([name]) => !parameters.has(name));
  if (fields.length === 0 && !plan.isRequired) return {};
  const value = plan.argument ? args[plan.argument] : Object.fromEntries(fields);
  const type = plan.mediaType;
  if (isJsonType(type)) return { body: stringifyExact(value), type };
  if (!isObject(value)) return { body: asText(value), type };
  if (type.startsWith('multipart/')) return multipart(value, plan);
  const pairs = Object.entries(value).flatMap(([name, field]) =>
    pairsOf(name, field, plan.styles[name] ?? {}),
  );
  return { body: joinPairs(pairs), type };
}

async function multipart(
  fields: Record<string, unknown>,
  { files }: BodyPlan,
): Promise<{ body: Uint8Array; type: string }> {
  const form = new FormData();
  for (const [name, field] of Object.entries(fields)) {
    for (const text of [field].flat().map(asText)) {
      if (files.includes(name)) form.append(name, new Blob([text]), name);
      else form.append(name, text);
    }
  }
  const encoded = new Response(form);
  return {
    body: new Uint8Array(await encoded.arrayBuffer()),
    type: encoded.headers.get('content-type') ?? '',
  };
}

function invalid(message: string): ToolError {
  return new ToolError(`Invalid arguments. ${message}`, {
    hint: 'Nothing was sent.',
    code: 'invalid_arguments',
  });
}
