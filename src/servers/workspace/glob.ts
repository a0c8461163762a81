import { ToolError } from '../../core/errors.ts';
import { fold } from '../project/protection.ts';
import { globExpression } from './glob-expression.ts';

/** Which files are wanted, whatever their case and Unicode form. */
export interface NameFilter {
  /** Takes a path from the root. */
  matches(path: string): boolean;
  /** The name of each match holds one of these, in some letter case, if that name is in ASCII. */
  parts: string[];
}

const MAX_CHOICES = 64;

const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);
const longestWord = (text: string): string =>
  (text.match(/[\w.-]+/g) ?? []).reduce(
    (longest, word) => (word.length > longest.length ? word : longest),
    '',
  );

/** A pattern with no wildcard or slash is a part of a name. */
export function nameFilter(pattern: string, folder: string, root: string): NameFilter {
  if (/[*?[{/\\]/.test(pattern)) return globFilter(pattern, folder, root);
  const wanted = fold(pattern.trim());
  return { matches: (path) => fold(nameOf(path)).includes(wanted), parts: [longestWord(wanted)] };
}

/** Tests paths under `folder`. ripgrep's own globs would bring ignored files back. */
export function globFilter(given: string, folder: string, root: string): NameFilter {
  // A backslash is a Windows separator, except in \[id\], whose brackets need no escape here.
  const whole = given
    .trim()
    .replace(/\\\[([^\\/]*)\\\]/g, '[$1]')
    .replaceAll('\\', '/');
  const top = `${root.replaceAll('\\', '/')}/`;
  const slashed = fold(whole.slice(0, top.length)) === fold(top) ? `./${whole.slice(top.length)}` : whole;
  const glob = slashed
    .normalize()
    .replace(/\/$/, '/**')
    .replace(/^\.?\//, '');
  const isNegated = glob.startsWith('!');
  const choices = withoutBraces(glob.slice(Number(isNegated)));
  if (/^!?$/.test(glob) || glob.split('/').includes('..') || choices.length > MAX_CHOICES) {
    throw new ToolError(`${JSON.stringify(given)} is not a pattern that can be used.`, {
      hint: `Give a glob such as *.py or src/**/*.{ts,js}, without "..", and with at most ${MAX_CHOICES} choices.`,
    });
  }
  // Braces with one choice are letters in {{name}}/a.py, and a choice in *.{ts}.
  const readings = [...new Set(choices.flatMap((each) => [each, each.replace(/\{([^{}]+)\}/g, '$1')]))];
  const expressions = readings.map(globExpression);
  const fits = (text: string): boolean => {
    const path = `${text.normalize()}/`;
    return expressions.some((expression) => expression.test(path));
  };
  const matches = slashed.includes('/')
    ? (path: string) => fits(path) || (folder !== '.' && fits(path.slice(folder.length + 1)))
    : (path: string) => fits(nameOf(path));
  if (isNegated) return { matches: (path) => !matches(path), parts: [''] };
  const names = readings.map((choice) => nameOf(choice).replace(/\[.*\]/s, '*'));
  return { matches, parts: names.map(longestWord) };
}

/** `a.{js,ts}` gives `a.js` and `a.ts`. It stops once there are too many. */
function withoutBraces(glob: string): string[] {
  const globs = [glob];
  for (let at = 0; at < globs.length && globs.length <= MAX_CHOICES; ) {
    const [, before, choices, after] = /^(.*?)\{([^{},]*,[^{}]*)\}(.*)$/s.exec(globs[at] as string) ?? [];
    if (choices === undefined) at++;
    else globs.splice(at, 1, ...choices.split(',').map((choice) => before + choice + after));
  }
  return globs;
}
