import { setImmediate as pause } from 'node:timers/promises';
import { ToolError } from '../../core/errors.ts';
import { forEachInSlices, inSlices, joinText } from '../project/slices.ts';
import { occurrences } from './occurrences.ts';
import { hasBareCr } from './text.ts';

const MAX_REPLACEMENTS = 100_000;
const MAX_NEW_CHARACTERS = 32_000_000;
const MAX_EXPLAINED_LENGTH = 1_000_000;

async function swap(text: string, from: string, to: string): Promise<string> {
  return text.includes(from) && from !== to
    ? joinText(await inSlices(text, (slice) => slice.split(from).join(to)))
    : text;
}

const toLf = (text: string): Promise<string> => swap(text, '\r\n', '\n');

const crToLf = async (text: string): Promise<string> => swap(await toLf(text), '\r', '\n');

/** Replaces literal text, whichever line endings it is given with. Every other character stays as it is. */
export async function replaceText(
  text: string,
  edit: { oldText: string; newText: string; replaceAll: boolean; path: string },
): Promise<{ text: string; count: number }> {
  if (hasBareCr(text)) {
    const [oldText, newText] = [await crToLf(edit.oldText), await crToLf(edit.newText)];
    const done = await replaceText(await crToLf(text), { ...edit, oldText, newText });
    return { ...done, text: await swap(done.text, '\n', '\r') };
  }
  const [flat, old] = [await toLf(text), await toLf(edit.oldText)];
  // Overlapping matches are as ambiguous as separate ones.
  const starts = await occurrences(flat, old, { most: MAX_REPLACEMENTS + 1, mayOverlap: !edit.replaceAll });
  const refuse = (count: string | number, hint: string): ToolError =>
    new ToolError(`oldText matches ${count} times in ${edit.path}.`, {
      hint: `Nothing was changed. ${hint}`,
      code: count === 0 ? 'no_match' : 'many_matches',
    });
  if (starts.length === 0) throw refuse(0, await whyNoMatch(flat, old));
  if (starts.length * edit.newText.length > MAX_NEW_CHARACTERS) {
    throw refuse(starts.length, 'That would add too much text; use run_command for this.');
  }
  if (starts.length > MAX_REPLACEMENTS) throw refuse(`over ${MAX_REPLACEMENTS}`, 'Use run_command for this.');
  if (starts.length > 1 && !edit.replaceAll) {
    throw refuse(starts.length, 'Include more of the lines around the one you mean, or pass replaceAll.');
  }
  return { text: await splice(text, starts, old, await toLf(edit.newText)), count: starts.length };
}

/** New content for a file, with the line endings that it has. */
export async function rewriteText(text: string, content: string): Promise<string> {
  if (hasBareCr(text)) return swap(await toLf(content), '\n', '\r');
  if (!text.includes('\n')) return content;
  const isMixed = text.includes('\r\n') && /(?<!\r)\n/.test(text);
  if (isMixed) return splice(text, [0], await toLf(text), await toLf(content));
  return swap(await toLf(content), '\n', endingAt(text, 0));
}

/**
 * `starts` count in the text with LF endings. What the old and the new text share at their ends is left
 * alone.
 */
async function splice(text: string, starts: number[], old: string, replacement: string): Promise<string> {
  await pause();
  const { head, tail } = sharedEnds(old, replacement);
  const inserted = replacement.slice(head, replacement.length - tail);
  let [passed, nextCrlf] = [0, text.indexOf('\r\n')];
  const original = (index: number): number => {
    for (; nextCrlf >= 0 && nextCrlf - passed < index; passed++)
      nextCrlf = text.indexOf('\r\n', nextCrlf + 2);
    return index + passed;
  };
  const pieces: string[] = [];
  let [done, lineEnd, ending] = [0, -1, '\n'];
  await forEachInSlices(starts, (start) => {
    const from = original(start + head);
    if (from > lineEnd) {
      const next = text.indexOf('\n', from);
      [lineEnd, ending] = [next < 0 ? text.length : next, endingAt(text, from)];
    }
    pieces.push(text.slice(done, from), inserted.replaceAll('\n', ending));
    done = original(start + old.length - tail);
  });
  pieces.push(text.slice(done));
  return joinText(pieces);
}

/** How the line at `index` ends, or else the one before it. */
function endingAt(text: string, index: number): string {
  const next = text.indexOf('\n', index);
  return text[(next < 0 ? text.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
}

/** How many characters two texts share at their start, and then at their end. */
export function sharedEnds(a: string, b: string): { head: number; tail: number } {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  for (const step of [4096, 1]) {
    while (head + step <= most && a.slice(head, head + step) === b.slice(head, head + step)) head += step;
  }
  const end = (text: string, step: number): string =>
    text.slice(text.length - tail - step, text.length - tail);
  for (const step of [4096, 1]) {
    while (head + tail + step <= most && end(a, step) === end(b, step)) tail += step;
  }
  return { head, tail };
}

async function whyNoMatch(text: string, old: string): Promise<string> {
  if (text === '') return 'The file is empty; use write_file.';
  const squeeze = async (each: string): Promise<string> =>
    (await inSlices(each, (slice) => slice.normalize().replace(/\s+/g, ''))).join('');
  const wanted = text.length < MAX_EXPLAINED_LENGTH ? await squeeze(old) : '';
  const near = wanted ? await occurrences(await squeeze(text), wanted, { most: 1, mayOverlap: false }) : [];
  const cause = near.length > 0 ? 'The file has it with other spaces, tabs, line breaks or accents. ' : '';
  return `${cause}Read the file again and copy the text exactly.`;
}
