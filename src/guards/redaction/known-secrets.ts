import type { Span } from '../../core/mask.ts';
import { SECRET_MASK } from './secrets.ts';

/** A shorter value, such as `true` or `8080`, would mask ordinary text everywhere. */
const MIN_SECRET_LENGTH = 6;
/** Defaults that everyone knows, and that are also the names of fields and tools. */
const NO_SECRET = /^(?:password|secret|postgres|default|example)$/i;
const PLAIN_WORD = /^(?:[A-Za-z]{1,11}|\d{1,11})$/;

/** The values that we were configured with, in each spelling that a program would print. */
export class KnownSecrets {
  readonly #spellings = new Set<string>();

  get count(): number {
    return this.#spellings.size;
  }

  add(given: string): void {
    const value = given.trim().replace(/^(?:Bearer|Basic|Token) +/i, '');
    if (value.length < MIN_SECRET_LENGTH || NO_SECRET.test(value)) return;
    const bytes = Buffer.from(value);
    const spellings = [
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(bytes.toString()),
      new URLSearchParams({ value }).toString().slice('value='.length),
      bytes.toString('base64').replace(/=+$/, ''),
    ];
    for (const spelling of spellings) this.#spellings.add(spelling);
  }

  find(text: string, found: Span[]): void {
    for (const secret of this.#spellings) {
      for (
        let start = text.indexOf(secret);
        start >= 0;
        start = text.indexOf(secret, start + secret.length)
      ) {
        const end = start + secret.length;
        // The password "orange" is not in "oranges", nor "123456" in a timestamp.
        if (PLAIN_WORD.test(secret) && isInsideWord(text, start, end)) continue;
        found.push({ start, end, mask: SECRET_MASK });
      }
    }
  }
}

function isInsideWord(text: string, start: number, end: number): boolean {
  const isJoined = /\w/.test(text.charAt(start - 1)) && text[start - 2] !== '\\';
  return isJoined || /\w/.test(text.charAt(end));
}
