import type { FileHandle } from 'node:fs/promises';
import { ToolError } from '../../core/errors.ts';
import { MiB } from '../../core/limits.ts';
import { PAGE_BYTES, safeCut } from '../project/page.ts';
import { KEY_CHARACTERS, keyHider } from '../project/private-keys.ts';
import { bytesAt } from './open.ts';
import { decodeLoosely, decoderFor, type Format, newlineOf } from './text.ts';

interface TextFile {
  file: FileHandle;
  size: number;
  path: string;
  format: Format;
  signal: AbortSignal;
}

export interface Range {
  /** The first line, from 1; a negative one counts from the end. */
  offset: number;
  limit: number;
  /** Characters to skip in the first line. */
  column: number;
}

const CHUNK_BYTES = 65_536;

/** One page, and a note on how to go on. Memory does not grow with the file or with its lines. */
export async function readPage(source: TextFile, range: Range): Promise<{ text: string; note?: string }> {
  const { position, line } = await (range.offset < 0 ? seekBack : seekForward)(source, range.offset);
  const { text, from, skipped, isLast } = await readAround(source, position, range.column);
  const fitting = Buffer.from(text.slice(from, from + PAGE_BYTES)).toString('utf8', 0, PAGE_BYTES).length;
  let [end, count] = [from, 0];
  while (count < range.limit && end < text.length) {
    const next = text.indexOf('\n', end) + 1 || (isLast ? text.length : Number.POSITIVE_INFINITY);
    if (next - from > fitting) break;
    [end, count] = [next, count + 1];
  }
  if (count === 0 && end < text.length) end = safeCut(text, from + fitting - 1);

  const page = keyHider(text)(text.slice(from, end));
  const isEnd = isLast && end === text.length;
  if (isEnd && position === source.format.mark.length && skipped === 0) return { text: page };
  const shown = count > 1 ? `Lines ${line} to ${line + count - 1}` : `Line ${line}`;
  if (isEnd) return { text: page, note: `[${shown}; the file ends here.]` };
  const more = count === 0 ? `offset ${line} and column ${skipped + end - from}` : `offset ${line + count}`;
  const what = count === 0 ? `Part of line ${line}` : shown;
  return { text: page, note: `[${what}; the file has ${source.size} bytes. For more, pass ${more}.]` };
}

/** The text of a page, which starts at `from`, with enough on both sides to recognise a private key. */
async function readAround(
  { file, path, format, signal }: TextFile,
  position: number,
  column: number,
): Promise<{ text: string; from: number; skipped: number; isLast: boolean }> {
  const lead = Math.min(position - format.mark.length, KEY_CHARACTERS * newlineOf(format).length);
  let text = decodeLoosely(await bytesAt(file, position - lead, lead), format);
  let lineStart = text.length;
  let isLast = false;
  const decode = decoderFor(format, path);
  for (
    let at = position;
    !isLast && text.length < lineStart + column + PAGE_BYTES + KEY_CHARACTERS;
    at += CHUNK_BYTES
  ) {
    signal.throwIfAborted();
    const chunk = await bytesAt(file, at, CHUNK_BYTES);
    isLast = chunk.length < CHUNK_BYTES;
    text += decode(chunk) + (isLast ? decode() : '');
    const lineEnd = text.indexOf('\n', Math.max(0, lineStart));
    const length = (lineEnd < 0 ? text.length : lineEnd) - lineStart;
    if (column > length && (lineEnd >= 0 || isLast)) {
      throw new ToolError(`That line of ${path} has only ${length} characters.`, {
        hint: 'Leave out "column".',
      });
    }
    const spare = Math.max(0, Math.min(text.length, lineStart + column) - KEY_CHARACTERS);
    text = text.slice(spare);
    lineStart -= spare;
  }
  const from = Math.max(lineStart, safeCut(text, lineStart + column));
  return { text, from, skipped: from - lineStart, isLast };
}

interface LineStart {
  position: number;
  line: number;
}

async function seekForward(
  { file, size, path, format, signal }: TextFile,
  wanted: number,
): Promise<LineStart> {
  const newline = newlineOf(format);
  const needle = newline.length === 1 ? (newline[0] as number) : newline;
  let [position, line] = [format.mark.length, 1];
  const buffer = Buffer.allocUnsafe(wanted > 1 ? MiB / 4 : 0);
  for (let at = position; line < wanted && at < size; at += buffer.length) {
    signal.throwIfAborted();
    const chunk = buffer.subarray(0, (await file.read(buffer, 0, buffer.length, at)).bytesRead);
    for (
      let index = chunk.indexOf(needle);
      index >= 0 && line < wanted;
      index = chunk.indexOf(needle, index + 1)
    ) {
      if (index % newline.length !== 0) continue;
      position = at + index + newline.length;
      line++;
    }
  }
  if (wanted <= 1 || (line === wanted && position < size)) return { position, line };
  throw new ToolError(`${path} has only ${position < size ? line : line - 1} lines.`, {
    hint: 'Use a smaller offset, or a negative one to count from the end.',
  });
}

async function seekBack({ file, size, format, signal }: TextFile, wanted: number): Promise<LineStart> {
  const newline = newlineOf(format);
  const top = format.mark.length;
  let line = -1;
  // A newline at the very end starts no line.
  for (let end = size - ((size - top) % newline.length) - newline.length; end > top; end -= CHUNK_BYTES) {
    signal.throwIfAborted();
    const at = Math.max(top, end - CHUNK_BYTES);
    const chunk = await bytesAt(file, at, end - at);
    for (
      let index = chunk.lastIndexOf(newline);
      index >= 0;
      index = index > 0 ? chunk.lastIndexOf(newline, index - 1) : -1
    ) {
      if (index % newline.length !== 0) continue;
      if (line === wanted) return { position: at + index + newline.length, line };
      line--;
    }
  }
  return { position: top, line: 1 };
}
