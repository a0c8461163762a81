import { MAX_DEPTH, MAX_MESSAGE_BYTES, MiB } from '../core/limits.ts';

const MAX_VALUES = 1_000_000;
/** How much of each end of a message is searched for its id. */
export const EDGE = 256;

const IN_PARTS = 'Send the data in smaller parts.';
export const TOO_LARGE = `The message is larger than ${MAX_MESSAGE_BYTES / MiB} MiB. ${IN_PARTS}`;

const [QUOTE, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('",[]{}');

/** The limit that a message is past. It is found in the text: 16 MiB of `{},` fills 300 MB once parsed. */
export function excessOf(text: string): string | undefined {
  if (text.length <= 2 * MAX_DEPTH) return undefined;
  let depth = 0;
  let values = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) depth--;
    else if (code === COMMA || code === OPEN_LIST || code === OPEN_OBJECT) {
      if (code !== COMMA && ++depth > MAX_DEPTH)
        return `The message is nested more than ${MAX_DEPTH} levels deep.`;
      if (++values > MAX_VALUES) return `The message holds more than ${MAX_VALUES} values. ${IN_PARTS}`;
    }
  }
  return undefined;
}

function endOfString(text: string, opening: number): number {
  for (let end = text.indexOf('"', opening + 1); end > 0; end = text.indexOf('"', end + 1)) {
    let escapes = 0;
    while (text[end - escapes - 1] === '\\') escapes++;
    if (escapes % 2 === 0) return end;
  }
  return text.length;
}

const ID = String.raw`"id"\s*:\s*(-?\d{1,15}|"[^"\\\p{Cc}]*")`;
const PLAIN_MEMBER = String.raw`"(?:jsonrpc|method)"\s*:\s*"[^"]*"`;
const LEADING_ID = new RegExp(String.raw`^\s*\{(?:\s*${PLAIN_MEMBER}\s*,)*\s*${ID}\s*,`, 'u');
const TRAILING_ID = new RegExp(String.raw`,\s*${ID}(?:\s*,\s*${PLAIN_MEMBER})*\s*\}\s*$`, 'u');

/** Clients put the id before or after the params, so the ends of a message that is not read usually have it. */
export function idAtEnds(head: string, tail: string): string | number | undefined {
  const id = (LEADING_ID.exec(head.slice(0, EDGE)) ?? TRAILING_ID.exec(tail.slice(-EDGE)))?.[1];
  return id?.startsWith('"') ? id.slice(1, -1) : id && Number(id);
}
