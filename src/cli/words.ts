import { UsageError } from '../core/errors.ts';

const JSON_STRING = /"(?:[^"\\]|\\.)*"/y;

/**
 * Splits a typed line at spaces. Quotes at the start of a word or a value hold it together, and JSON needs
 * none. A backslash stays as it is, for Windows paths, except before a double quote.
 */
export function splitWords(line: string): string[] {
  const words: string[] = [];
  const start = /\s*([^\s="'“{[]+=)?/y;
  let at = 0;
  while (line.slice(at).trim() !== '') {
    start.lastIndex = at;
    const key = start.exec(line)?.[1] ?? '';
    const [value, length] = readValue(line.slice(start.lastIndex));
    words.push(key + value);
    at = start.lastIndex + length;
  }
  return words;
}

function readValue(text: string): [value: string, length: number] {
  if (!/^["'“]/.test(text)) {
    const length = /^[{[]/.test(text) ? lengthOfJson(text) : 0;
    const word = text.slice(0, length) + (/^\S*/.exec(text.slice(length))?.[0] ?? '');
    return [word, word.length];
  }
  const quoted = /^(?:"((?:\\"|[^"])*)"|'(.*?)'|“(.*?)”)(?=\s|$)/.exec(text);
  if (quoted) return [quoted[1]?.replaceAll('\\"', '"') ?? quoted[2] ?? quoted[3] ?? '', quoted[0].length];
  throw new UsageError(
    `The quote before ${JSON.stringify(text.slice(1, 21))} is not closed at the end of a word.`,
  );
}

function lengthOfJson(text: string): number {
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    JSON_STRING.lastIndex = at;
    if (JSON_STRING.test(text)) at = JSON_STRING.lastIndex - 1;
    else if ('{['.includes(text.charAt(at))) depth++;
    else if ('}]'.includes(text.charAt(at)) && --depth === 0) return at + 1;
  }
  return text.length;
}
