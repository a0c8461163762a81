import { isObject } from './json.ts';

/** By UTF-16 unit, in quarters of a token. */
const QUARTERS = new Uint8Array(0x10000).fill(4).fill(2, 0x21, 0x800).fill(1, 0x61, 0x7b);
for (const space of '\t\r\n') QUARTERS[space.charCodeAt(0)] = 2;
QUARTERS[0x20] = 1;

/**
 * How much of a text fits in `limit` tokens, and how many tokens were counted, which is past the limit if it
 * does not all fit. An estimate for no model in particular: four letters, two digits or one Chinese character.
 */
export function measure(text: string, limit: number): { end: number; tokens: number } {
  const room = Math.min(Math.floor(limit * 4), 2 ** 30 - 8);
  let quarters = 0;
  let end = 0;
  for (; end < text.length; end++) {
    quarters += QUARTERS[text.charCodeAt(end)] as number;
    if (quarters > room) break;
  }
  return { end, tokens: quarters / 4 };
}

/** The tokens in a value as JSON. Counting stops once it is past `limit`. */
export function tokensIn(value: unknown, limit: number): number {
  let tokens = 0;
  if (typeof value === 'string') {
    tokens = measure(value, limit).tokens;
  } else if (Array.isArray(value)) {
    for (const item of value) {
      tokens += 1.5 + tokensIn(item, limit - tokens);
      if (tokens > limit) break;
    }
  } else if (isObject(value)) {
    for (const key in value) {
      tokens += 3 + tokensIn(key, limit) + tokensIn(value[key], limit - tokens);
      if (tokens > limit) break;
    }
  } else tokens = String(value).length / 2;
  return tokens;
}
