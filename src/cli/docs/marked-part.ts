import { UsageError } from '../../core/errors.ts';

const START = '<!-- mcpwright:start -->';
const END = '<!-- mcpwright:end -->';
const MARKER = /^\ufeff? {0,3}<!--\s*mcpwright:\s*(start|end)\s*-->\s*$/i;
const FENCE = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)/;

/** A page with `part` between its markers, which are added at its end if it has none. No other byte changes. */
export function withMarkedPart(page: string, part: string, label: string): string {
  const newline = /\r\n?|\n/.exec(page)?.[0] ?? '\n';
  const body = `\n${part}\n\n`.replaceAll('\n', newline);
  const lines = page.split(/(?<=\n|\r(?!\n))/);
  const markers = markersIn(lines, label);
  if (markers.length === 0) {
    const gap = page.trim() === '' ? '' : newline.repeat(page.endsWith(newline) ? 1 : 2);
    return `${page}${gap}${START}${newline}${body}${END}${newline}`;
  }
  const [start, end] = markers;
  if (!start || !end || markers.map(({ side }) => side).join() !== 'start,end') {
    const found = markers.map(({ side, index }) => `${side} on line ${index + 1}`).join(', ');
    throw new UsageError(`The markers in ${label} are not one pair: ${found}. Nothing was written.`, {
      hint: `Keep one line ${START} and, after it, one line ${END}`,
    });
  }
  return lines.slice(0, start.index + 1).join('') + body + lines.slice(end.index).join('');
}

/** A marker in a code block is only an example. */
function markersIn(lines: string[], label: string): { side: string; index: number }[] {
  const markers: { side: string; index: number }[] = [];
  let open: { fence: string; index: number } | undefined;
  for (const [index, line] of lines.entries()) {
    const [, fence, rest = ''] = FENCE.exec(line) ?? [];
    const side = MARKER.exec(line)?.[1]?.toLowerCase();
    if (!open && fence) open = { fence, index };
    else if (open && fence?.startsWith(open.fence) && rest.trim() === '') open = undefined;
    else if (!open && side) markers.push({ side, index });
  }
  if (!open || markers.length >= 2) return markers;
  throw new UsageError(`${label}:${open.index + 1}: This code block is never closed. Nothing was written.`, {
    hint: `End it with a line ${open.fence}`,
  });
}
