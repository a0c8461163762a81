import { MAX_MASK_LENGTH, masksIn } from '../../core/mask.ts';
import { measure } from '../../core/tokens.ts';

/** Letters that never join a neighbour, which spares the segmenter: it takes 20 ms to load. */
const STANDS_ALONE = /^[ -~\u4e00-\u9fff]+$/;

let characters: Intl.Segmenter | undefined;

/** The start of a text that fits. It ends with a line if one ends near, and never in a character or a mask. */
export function headOf(text: string, tokens: number): string {
  const { end } = measure(text, tokens);
  if (end === text.length) return text;
  const lineEnd = text.slice(0, end).lastIndexOf('\n') + 1;
  if (lineEnd > end * 0.9) return text.slice(0, lineEnd);

  const from = Math.max(end - 2 * MAX_MASK_LENGTH, 0);
  const around = text.slice(from, end + MAX_MASK_LENGTH);
  const at = end - from;
  const mask = [...masksIn(around)].find((span) => span.start < at && at < span.end);
  if (!mask && STANDS_ALONE.test(around.slice(Math.max(at - 1, 0), at + 1))) return text.slice(0, end);
  characters ??= new Intl.Segmenter();
  return text.slice(0, from + (mask?.start ?? characters.segment(around).containing(at)?.index ?? at));
}
