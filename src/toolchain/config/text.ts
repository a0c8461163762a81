import { readFileSync, statSync } from 'node:fs';
import { messageOf, UsageError } from '../../core/errors.ts';
import { MiB } from '../../core/limits.ts';
import { shortPath } from '../paths.ts';

const MAX_FILE_BYTES = 16 * MiB;

/** `file:line:column`, which editors and terminals turn into a link. */
export function placeIn(file: string, text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return `${shortPath(file)}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
}

export function readText(file: string): string {
  let text: string;
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > MAX_FILE_BYTES) throw new Error(`it is over ${MAX_FILE_BYTES / MiB} MiB`);
    text = new TextDecoder().decode(readFileSync(file));
  } catch (cause) {
    throw new UsageError(`${shortPath(file)} cannot be read: ${messageOf(cause)}.`, { cause });
  }
  const stray = text.search(/[\0\ufffd]/);
  if (stray === -1) return text;
  throw new UsageError(`${placeIn(file, text, stray)}: The file is not in UTF-8; it may be UTF-16 or GBK.`, {
    hint: 'Save it again with the encoding UTF-8.',
  });
}
