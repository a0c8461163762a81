import { isObject } from './json.ts';

const ASCII_COSTS = Float32Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/[a-z ]/.test(character)) return 0.25;
  return /[!-~\t\r\n]/.test(character) ? 0.5 : 1;
});

/** An estimate for no model in particular: four letters, two digits or one Chinese character to a token. */
export function costOf(code: number): number {
  return ASCII_COSTS[code] ?? (code < 0x800 ? 0.5 : 1);
}

/** The tokens in a value as JSON. Counting stops once it is past `limit`. */
export function tokensIn(value: unknown, limit: number): number {
  let tokens = 0;
  if (typeof value === 'string') {
    for (let at = 0; at < value.length && tokens <= limit; at++) tokens += costOf(value.charCodeAt(at));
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
