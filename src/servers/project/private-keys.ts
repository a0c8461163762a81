import { maskOf } from '../../core/mask.ts';

/** The redaction guard's own mask, so that text which holds it cannot be written back. */
const MASK = maskOf('secret');

/** Finds the first line of a key, for ripgrep and git grep. */
export const KEY_START = '-----BEGIN [A-Z0-9 ]*PRIVATE KEY';
/** More than the longest key takes. */
export const KEY_LINES = 500;
export const KEY_CHARACTERS = 32_768;

const BLOCK = new RegExp(
  `${KEY_START}(?: BLOCK)?-----((?:(?!-----)[^]){0,${KEY_CHARACTERS}})(-----END)?`,
  'g',
);
const HEADER = /(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*/g;
/** The letter of an escaped line break is no part of the word after it. */
const WORD = /\\[nr]|[A-Za-z0-9+/]+=*/g;
const FULL_LINE = 40;
/** Between the lines of a key in source code there are quotes and indentation. */
const MAX_GAP = 160;

/**
 * The redactor knows a key by its first or last line, which a page, a search hit or a diff may not include.
 * This learns the keys in `source`, the text around such a piece, and gives a function that masks their lines.
 */
export function keyHider(source: string): (piece: string) => string {
  const words = new Set<string>();
  for (const [, body = '', end] of source.matchAll(BLOCK)) {
    for (const word of wordsOfKey(body.replace(HEADER, ''), end !== undefined)) words.add(word);
  }
  if (words.size === 0) return (piece) => piece;
  const material = [...words].join(' ');
  const isKey = (word: string): boolean => words.has(word) || (word.length >= 16 && material.includes(word));
  return (piece) =>
    piece.replace(WORD, (word) => {
      // In a diff, "+" marks an added line.
      const marks = ['', '+'].find((start) => word.startsWith(start) && isKey(word.slice(start.length)));
      return marks === undefined ? word : marks + MASK;
    });
}

/** Code that merely names the markers has no key between them. */
function wordsOfKey(body: string, isClosed: boolean): string[] {
  const found = [...body.matchAll(WORD)].filter(([word]) => word.length >= 4);
  const isBare = isClosed && /^(?:\s|\\[nr])[A-Za-z0-9+/=\s\\]*$/.test(body);
  if (isBare) return found.map(([word]) => word);
  const words: string[] = [];
  let end = 0;
  for (const { 0: word, index } of found) {
    if (index - end > MAX_GAP) break;
    const isLastLine = isClosed && words.length > 0 && body.length - index < MAX_GAP;
    if (word.length < FULL_LINE && !isLastLine) continue;
    words.push(word);
    end = index + word.length;
  }
  return words;
}
