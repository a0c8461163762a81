import { isObject } from '../../core/json.ts';
import { MAX_MASK_LENGTH, masksIn } from '../../core/mask.ts';

const ASCII_COSTS = Float32Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  if (/[a-z ]/.test(character)) return 0.25;
  return /[!-~\t\r\n]/.test(character) ? 0.5 : 1;
});

/** An estimate for no model in particular: four letters, two digits or one Chinese character to a token. */
function costOf(code: number): number {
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

let characters: Intl.Segmenter | undefined;

/** The start of a text that fits. It ends with a line if one ends near, and never in a character or a mask. */
export function headOf(text: string, tokens: number): string {
  let end = 0;
  for (let used = 0; end < text.length; end++) {
    used += costOf(text.charCodeAt(end));
    if (used > tokens) break;
  }
  if (end === text.length) return text;
  const lineEnd = text.slice(0, end).lastIndexOf('\n') + 1;
  if (lineEnd > end * 0.9) return text.slice(0, lineEnd);

  const from = Math.max(end - 2 * MAX_MASK_LENGTH, 0);
  const around = text.slice(from, end + MAX_MASK_LENGTH);
  const at = end - from;
  const mask = [...masksIn(around)].find((span) => span.start < at && at < span.end);
  characters ??= new Intl.Segmenter();
  return text.slice(0, from + (mask?.start ?? characters.segment(around).containing(at)?.index ?? at));
}
