import { oneLine } from '../output.ts';

/** An underscore within a word is no markup. */
const MARKUP = /[\\`*[\]<>|~&#$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;

/** Text that renders as itself, on one line. */
export function text(given: string): string {
  return oneLine(given)
    .replace(MARKUP, '\\$&')
    .replace(/^[-+=]/, '\\$&')
    .replace(/^(\d+)([.)])/, '$1\\$2');
}

/** A code span, with a fence that nothing in it can close. */
export function code(given: string): string {
  const line = oneLine(given) || ' ';
  const longest = (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = '`'.repeat(longest + 1);
  return longest === 0 ? `${fence}${line}${fence}` : `${fence} ${line} ${fence}`;
}
