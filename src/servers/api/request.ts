import { randomUUID } from 'node:crypto';
import { unescape as percentDecode } from 'node:querystring';
import { isObject } from '../../core/json.ts';
import type { HttpRequest } from '../http/client.ts';
import { type Arguments, invalid } from './arguments.ts';
import { stringifyExact } from './exact-json.ts';
import type { Plan, Route } from './plan.ts';
import { rivalFinder } from './routes.ts';
import { asText, inline, joinPairs, type Pair, pairsOf, percentEncode } from './styles.ts';
import { encodeMultipart, readUpload } from './uploads.ts';

/** What keeps arguments from reaching past their own operation. */
interface Fences {
  /** The query keys that the settings own, or that make a framework run another method. */
  reservedKeys: string[];
  findRival: ReturnType<typeof rivalFinder>;
}

export function fencesOf({ ownKeys, endpoints }: Plan): Fences {
  return { reservedKeys: ['_method', ...ownKeys], findRival: rivalFinder(endpoints) };
}

export function buildRequest(
  route: Route,
  fences: Fences,
  args: Arguments,
  requestId: string | undefined,
): Omit<HttpRequest, 'signal'> {
  const variables = new Map<string, string>();
  const pairs: Record<string, Pair[]> = { query: [], cookie: [] };
  const headers: Record<string, string> = { accept: 'application/json, */*;q=0.5' };

  for (const parameter of route.parameters) {
    const { argument, name, in: place, isJson } = parameter;
    const given = Object.hasOwn(args, argument) ? args[argument] : null;
    if (given === null) continue;
    const value = isJson ? stringifyExact(given) : given;
    if (place === 'path') variables.set(name, inline(name, value, parameter, percentEncode));
    else if (place === 'header')
      headers[name.toLowerCase()] = headerValue(argument, inline(name, value, parameter, String));
    else {
      const added = pairsOf(name, value, parameter);
      const [taken] =
        added.find(([key]) => key !== name && fences.reservedKeys.includes(key.toLowerCase())) ?? [];
      if (taken) throw invalid(`${argument} cannot have the key "${taken}".`);
      pairs[place] = pairs[place]?.concat(added) ?? [];
    }
  }

  const { body, type } = encodeBody(route, args);
  if (type) headers['content-type'] = type;
  const key = requestId ?? (route.needsKey ? randomUUID() : undefined);
  if (key) headers['idempotency-key'] = key.replace(/[^!-~]+/g, percentEncode);
  for (const { place, name, value } of route.fixed) {
    if (place === 'header') headers[name.toLowerCase()] = value;
    else pairs[place]?.push([name, place === 'query' ? percentEncode(value) : value]);
  }
  if (pairs.cookie?.length)
    headers.cookie = [headers.cookie ?? [], joinPairs(pairs.cookie, '; ')].flat().join('; ');
  return { method: route.method, url: urlOf(route, fences, variables, pairs.query ?? []), headers, body };
}

function urlOf(route: Route, { findRival }: Fences, variables: Map<string, string>, query: Pair[]): URL {
  // Some documents tell operations apart by a fixed query or a fragment in the path.
  const [, template = '', fixedQuery] = /^\/?([^?#]*)(?:\?([^#]*))?/.exec(route.path) ?? [];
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
  const rival = variables.size > 0 && findRival(route, percentDecode(segments.join('/')));
  if (rival)
    throw invalid(`They would turn the path into that of another operation, ${rival.method} ${rival.path}.`);
  const base = new URL(route.base);
  const url = new URL(base.origin);
  url.pathname = [base.pathname.replace(/\/+$/, ''), ...segments].join('/');
  url.search = [fill(fixedQuery ?? ''), joinPairs(query)].filter(Boolean).join('&');
  return url;
}

function headerValue(argument: string, text: string): string {
  if (/^[\t -~]*$/.test(text)) return text;
  throw invalid(`${argument} goes in a header, so it can hold only printable ASCII, on one line.`);
}

function encodeBody(
  { body: plan, parameters }: Route,
  args: Arguments,
): { body?: string | Buffer; type?: string } {
  if (!plan) return {};
  const fields = Object.entries(args).filter(
    ([name]) => !parameters.some(({ argument }) => argument === name),
  );
  if (fields.length === 0 && !plan.isRequired) return {};
  const value = plan.argument ? args[plan.argument] : Object.fromEntries(fields);
  const type = plan.mediaType;
  if (plan.kind === 'json') return { body: stringifyExact(value), type };
  if (plan.kind === 'raw') return readUpload(plan.argument ?? '', value, type);
  if (!isObject(value)) return { body: asText(value), type };
  if (plan.kind === 'multipart') return encodeMultipart(value, plan);
  const pairs = Object.entries(value).flatMap(([name, field]) =>
    pairsOf(name, field, plan.encoding[name] ?? {}),
  );
  return { body: joinPairs(pairs), type };
}
