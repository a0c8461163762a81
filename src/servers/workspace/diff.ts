import { structuredPatch } from 'diff';
import { clip, LinePage } from '../project/page.ts';
import { KEY_CHARACTERS, keyHider } from '../project/private-keys.ts';
import { inSlices } from '../project/slices.ts';
import { sharedEnds } from './splice.ts';

const CONTEXT_LINES = 3;
const MAX_COMPARED_LENGTH = 500_000;
const MAX_CHANGED_LINES = 600;
const LINE_WIDTH = 1000;

/** A unified diff that fits in a result. Only the stretch that changed is compared. */
export async function unifiedDiff(path: string, before: string, after: string): Promise<string> {
  const { head, tail } = sharedEnds(before, after);
  let [from, to] = [head, before.length - tail];
  for (let line = 0; line <= CONTEXT_LINES; line++) {
    from = from > 0 ? before.lastIndexOf('\n', from - 1) : -1;
    to = before.indexOf('\n', to) + 1 || before.length;
  }
  from++;
  const [old, changed] = [before.slice(from, to), after.slice(from, to + after.length - before.length)];
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_CHANGED_LINES };
  const isSmall = old.length + changed.length <= MAX_COMPARED_LENGTH;
  const patch = isSmall ? structuredPatch(path, path, old, changed, '', '', options) : undefined;
  if (!patch) return '[The diff is too large to show.]';

  const counts = await inSlices(before.slice(0, from), (slice) => slice.split('\n').length - 1);
  const skipped = counts.reduce((sum, count) => sum + count, 0);
  const column = head - (head > 0 ? before.lastIndexOf('\n', head - 1) : -1);
  const hideKeys = keyHider(
    [before, after]
      .map((text) =>
        text.slice(Math.max(0, from - KEY_CHARACTERS), from + MAX_COMPARED_LENGTH + KEY_CHARACTERS),
      )
      .join('\n'),
  );
  const lines = patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines: body }) => [
    `@@ -${oldStart + skipped},${oldLines} +${newStart + skipped},${newLines} @@`,
    ...body.map((line) =>
      clip(hideKeys(line.replace(/\r$/, '')), LINE_WIDTH, line.length > column ? column : 0),
    ),
  ]);
  const page = new LinePage();
  const isWhole = [`--- a/${path}`, `+++ b/${path}`, ...lines].every((line) => page.add(line));
  return [...page.lines, ...(isWhole ? [] : ['[Cut: the rest of the diff is not shown.]'])].join('\n');
}
