/** Keeps a result under the output cap in any script: a token is seldom less than two bytes. */
export const PAGE_BYTES = 36_000;

/** Collects lines until a page is full. */
export class LinePage {
  readonly lines: string[] = [];
  #room = PAGE_BYTES;

  /** False, from then on, once a line does not fit. */
  add(line: string): boolean {
    this.#room -= Buffer.byteLength(line) + 1;
    if (this.#room >= 0) this.lines.push(line);
    return this.#room >= 0;
  }
}

/** Up to `limit` lines from `offset` on, and how to get the rest. */
export function pageOfLines(all: readonly string[], noun: string, offset: number, limit: number): string {
  if (offset >= all.length) return `There are only ${all.length} ${noun}. Use a smaller offset.`;
  const page = new LinePage();
  all.slice(offset, offset + limit).every((line) => page.add(line));
  const end = offset + page.lines.length;
  const note = `[Cut: ${noun} ${offset + 1}-${end} of ${all.length}. For more, pass offset ${end}.]`;
  return [...page.lines, ...(end < all.length ? [note] : [])].join('\n');
}

const WORD_CHARACTER = /[\w+/=.-]/;
const LONGEST_WORD = 2048;

/**
 * Moves a cut back out of a word or a character, so that no token is split where the redactor would miss
 * it.
 */
export function safeCut(text: string, index: number): number {
  if (index >= text.length) return text.length;
  if (/[\udc00-\udfff]/.test(text.charAt(index))) return index - 1;
  if (!WORD_CHARACTER.test(text.charAt(index))) return index;
  for (let cut = index; cut >= index - LONGEST_WORD; cut--) {
    // A backslash stays with its letter, as in the \n between the lines of a key in JSON.
    if (text.charAt(cut - 1) === '\\') return cut - 1;
    if (!WORD_CHARACTER.test(text.charAt(cut - 1))) return cut;
  }
  return index;
}

/** The part of a long line around `focus`. */
export function clip(line: string, width: number, focus = 0): string {
  if (line.length <= width) return line;
  const start = safeCut(line, Math.max(0, focus - Math.floor(width / 2)));
  const wanted = Math.max(start + width, focus + Math.floor(width / 2));
  const end = safeCut(line, wanted) > focus ? safeCut(line, wanted) : safeCut(line, wanted + LONGEST_WORD);
  return `${start > 0 ? '…' : ''}${line.slice(start, end)}${end < line.length ? '…' : ''}`;
}
