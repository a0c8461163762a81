import { holdsMask, masksIn, type Span } from '../../core/mask.ts';
import type { KnownSecrets } from './known-secrets.ts';
import type { Label } from './labels.ts';
import { findNamedSecrets, findPlacedSecrets } from './named-secrets.ts';
import { findEmails, findPersonalNumbers } from './personal-data.ts';
import { findPrivateKeys, findTokens, findUrlPasswords, MAX_KEY_LENGTH, SHORTEST_TOKEN } from './secrets.ts';
import type { Steps } from './steps.ts';

export interface RedactOptions {
  /** Also masks phone numbers, Chinese id numbers, cards and e-mail addresses. */
  personalData?: boolean | undefined;
  /** The text may be source code: after a name such as `password`, only a likely credential is masked. */
  keepCode?: boolean | undefined;
  /** Cuts each text to this many characters, without searching all that is cut off. */
  maxLength?: number | undefined;
}

/** Longer text is scanned a window at a time, with a margin on each side for what lies across the edge. */
export const WINDOW = 128 * 1024;
const MARGIN = MAX_KEY_LENGTH;
const CUT_MARGIN = 1024;
const SHORTEST_MATCH = 5;

function find(text: string, known: KnownSecrets, options: RedactOptions, label?: Label): Span[] {
  const found: Span[] = [];
  if (text.length >= SHORTEST_TOKEN) {
    findTokens(text, found);
    findPrivateKeys(text, found);
    findPlacedSecrets(text, found);
  }
  findUrlPasswords(text, found);
  findNamedSecrets(text, found, options.keepCode === true);
  known.find(text, found);
  if (options.personalData) {
    findPersonalNumbers(text, found, label);
    findEmails(text, found);
  }
  if (found.length === 0) return found;
  // An earlier mask stands for itself, so that masking twice changes nothing.
  const all = holdsMask(text) ? [...masksIn(text), ...found] : found;
  return all.sort((a, b) => a.start - b.start || b.end - a.end);
}

/** Text with masks put in, from left to right. Of spans that overlap, the first mask covers them all. */
class MaskedText {
  readonly #text: string;
  #result = '';
  #copied = 0;

  constructor(text: string) {
    this.#text = text;
  }

  cover(start: number, end: number, mask: string): void {
    if (start >= this.#copied) this.#result += this.#text.slice(this.#copied, start) + mask;
    this.#copied = Math.max(this.#copied, end);
  }

  finish(): string {
    return this.#result + this.#text.slice(this.#copied);
  }
}

/** `label` is that of the field which holds the text. */
export function scan(text: string, known: KnownSecrets, options: RedactOptions, label?: Label): string {
  if (text.length < SHORTEST_MATCH) return text;
  const spans = find(text, known, options, label);
  if (spans.length === 0) return text;
  const masked = new MaskedText(text);
  for (const { start, end, mask } of spans) masked.cover(start, end, mask);
  return masked.finish();
}

/** Masks beyond the cut, so that what lies across it is still recognised. */
export function scanHead(text: string, known: KnownSecrets, options: RedactOptions, label?: Label): string {
  const { maxLength: length = text.length } = options;
  const isLong = text.length > length + CUT_MARGIN;
  const masked = scan(isLong ? text.slice(0, length + CUT_MARGIN) : text, known, options, label);
  const end = Math.max(Math.min(length, isLong ? masked.length - CUT_MARGIN / 4 : length), 1);
  return masked.length > end ? `${masked.slice(0, end - 1)}…` : masked;
}

export function* scanLong(text: string, known: KnownSecrets, options: RedactOptions): Steps<string> {
  const masked = new MaskedText(text);
  for (let from = 0; from < text.length; from += WINDOW) {
    const offset = Math.max(from - MARGIN, 0);
    for (const { start, end, mask } of find(text.slice(offset, from + WINDOW + MARGIN), known, options)) {
      const place = start + offset;
      if (place >= from && place < from + WINDOW) masked.cover(place, end + offset, mask);
    }
    yield;
  }
  return masked.finish();
}
