import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { messageOf, UsageError } from '../../core/errors.ts';
import { MiB } from '../../core/limits.ts';
import { shortPath } from '../paths.ts';

/** For what is worked out from a file's text, which is asked about many times in a row. */
export function keepingLast<T>(read: (text: string) => T): (text: string) => T {
  let last: { text: string; result: T } | undefined;
  return (text) => {
    if (text !== last?.text) last = { text, result: read(text) };
    return last.result;
  };
}

const lineStartsOf = keepingLast((text) => [
  0,
  ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length),
]);

/** `file:line:column`, which editors and terminals turn into a link. */
export function placeIn(file: string, text: string, offset: number): string {
  const starts = lineStartsOf(text);
  let line = 0;
  for (let step = 2 ** 30; step >= 1; step /= 2)
    if ((starts[line + step] ?? Infinity) <= offset) line += step;
  return `${shortPath(file)}:${line + 1}:${offset - (starts[line] ?? 0) + 1}`;
}

export function readText(file: string, { keepBom = false, maxMiB = 16 } = {}): string {
  let bytes: Buffer;
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > maxMiB * MiB) throw new Error(`it is over ${maxMiB} MiB`);
    bytes = readFileSync(file);
  } catch (cause) {
    throw new UsageError(`${shortPath(file)} cannot be read: ${messageOf(cause)}.`, { cause });
  }
  const text = new TextDecoder('utf-8', { ignoreBOM: keepBom }).decode(bytes);
  const stray = text.search(isUtf8(bytes) ? /\0/ : /[\0\ufffd]/);
  if (stray === -1) return text;
  throw new UsageError(`${placeIn(file, text, stray)}: The file is not in UTF-8; it may be UTF-16 or GBK.`, {
    hint: 'Save it again with the encoding UTF-8.',
  });
}
