import { isObject } from '../../core/json.ts';
import { stringifyExact } from './exact-json.ts';
import type { Style } from './openapi.ts';

// OpenAPI's ways of writing lists and objects in a URL, a header or a form.

export type Pair = [name: string, value: string];
type Encode = (text: string) => string;

const DELIMITERS: Record<string, string> = { spaceDelimited: '%20', pipeDelimited: '|' };

/** The buffer replaces half of a surrogate pair, on which `encodeURIComponent` would throw. */
export function percentEncode(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString());
}

export function asText(value: unknown): string {
  return typeof value === 'object' && value !== null ? stringifyExact(value) : String(value ?? '');
}

/** For a path or a header. */
export function inline(name: string, value: unknown, { style, explode }: Style, encode: Encode): string {
  const items = itemsOf(value, explode ? '=' : ',', encode);
  if (style === 'label') return `.${items.join(explode ? '.' : ',')}`;
  if (style !== 'matrix') return items.join();
  if (!explode) return `;${name}=${items.join()}`;
  return items.map((item) => (isObject(value) ? `;${item}` : `;${name}=${item}`)).join('');
}

/** For a query, a cookie or a form. Names are as they are, and values percent-encoded. */
export function pairsOf(
  name: string,
  value: unknown,
  { style = 'form', explode = style === 'form' }: Style,
): Pair[] {
  if (style === 'deepObject') return bracketed(name, value);
  if (!explode || typeof value !== 'object' || value === null) {
    return [[name, itemsOf(value, ',', percentEncode).join(DELIMITERS[style] ?? ',')]];
  }
  const members = Array.isArray(value) ? value.map((item) => [name, item] as const) : Object.entries(value);
  return members.flatMap(([key, member]) =>
    (Array.isArray(member) ? member : [member]).map((item): Pair => [key, percentEncode(asText(item))]),
  );
}

export function joinPairs(pairs: Pair[], separator = '&'): string {
  return pairs.map(([name, value]) => `${percentEncode(name)}=${value}`).join(separator);
}

function itemsOf(value: unknown, between: string, encode: Encode): string[] {
  if (!isObject(value)) return [value].flat().map((item) => encode(asText(item)));
  return Object.entries(value).map(([key, member]) => encode(key) + between + encode(asText(member)));
}

function bracketed(name: string, value: unknown): Pair[] {
  if (typeof value !== 'object' || value === null) return [[name, percentEncode(asText(value))]];
  return Object.entries(value).flatMap(([key, member]) => bracketed(`${name}[${key}]`, member));
}
