export type MaskKind = 'secret' | 'phone' | 'id' | 'card' | 'email';

/** A stretch of text, and what takes its place. */
export interface Span {
  start: number;
  end: number;
  mask: string;
}

const OPENING = '[masked ';
const MASK = /\[masked ([a-z]{2,6}(?: [\w*.-]{4,8})?) #([0-9a-f]{4})\]/g;
export const MAX_MASK_LENGTH = 32;

/**
 * A mask ends in a checksum of its own words. Any process can tell it from text that only looks like one,
 * as an example in a manual does, and it says nothing about the hidden value.
 */
export function maskOf(kind: MaskKind, shown?: string): string {
  const words = shown ? `${kind} ${shown}` : kind;
  return `${OPENING}${words} #${checksum(words)}]`;
}

function checksum(words: string): string {
  let sum = 7;
  for (let index = 0; index < words.length; index++) sum = (sum * 131 + words.charCodeAt(index)) % 65_521;
  // Never 0000, which is left for examples.
  return (sum + 1).toString(16).padStart(4, '0');
}

export function* masksIn(text: string): Generator<Span> {
  for (const { 0: mask, 1: words = '', 2: sum, index } of text.matchAll(MASK)) {
    if (sum === checksum(words)) yield { start: index, end: index + mask.length, mask };
  }
}

/** Whether the text holds a mask that mcpwright issued, in this process or any other. */
export function holdsMask(text: string): boolean {
  return text.includes(OPENING) && !masksIn(text).next().done;
}
