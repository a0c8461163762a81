import { randomUUID } from 'node:crypto';

// Many services use 64-bit ids, which a JavaScript number would round to some other id.

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Like `JSON.parse`, but a number that has too many digits to survive stays text. */
export function parseExact(text: string): unknown {
  if (!/(^|[:,[])\s*-?[\d.]{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (wouldRound(token) ? `"${token}"` : token)));
}

function wouldRound(token: string): boolean {
  if (token.length < 16 || token.startsWith('"')) return false;
  if (/^-?\d+$/.test(token)) return !Number.isSafeInteger(Number(token));
  // A double needs up to 17 digits; more can only be a decimal type.
  return token.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '').length > 17;
}

/** Like `JSON.stringify`, but a BigInt is written as a number. */
export function stringifyExact(value: unknown): string {
  const mark = randomUUID();
  const text = JSON.stringify(value, (_key, member) =>
    typeof member === 'bigint' ? `${mark}${member}` : member,
  );
  return text.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1');
}
