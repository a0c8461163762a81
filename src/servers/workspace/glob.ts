import picomatch from 'picomatch';
import { ToolError } from '../../core/errors.ts';
import { fold } from '../project/protection.ts';

/** Which files are wanted, whatever their case and Unicode form. */
export interface NameFilter {
  /** Takes a path from the root. */
  matches(path: string): boolean;
  /** Text that the name of each match holds, in some letter case, if that name is in ASCII. */
  part: string;
}

const MAX_STARS = 5;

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
  return { matches: (path) => fold(nameOf(path)).includes(wanted), part: longestWord(wanted) };
}

/** Tests paths under `folder`. ripgrep's own globs would bring ignored files back. */
export function globFilter(given: string, folder: string, root: string): NameFilter {
  const slashed = given
    .trim()
    .replaceAll('\\', '/')
    .replace(`${root.replaceAll('\\', '/')}/`, './');
  const glob = slashed
    .normalize()
    .replace(/\/$/, '/**')
    .replace(/^\.?\//, '');
  const isOdd = (name: string): boolean => name === '..' || name.split(/\*+/).length > MAX_STARS + 1;
  if (/^!?$/.test(glob) || glob.split('/').some(isOdd)) {
    throw new ToolError(`${JSON.stringify(given)} is not a pattern that can be used.`, {
      hint: `Give a glob such as *.py or src/**/*.ts, without "..", and with at most ${MAX_STARS} stars in a name.`,
    });
  }
  const isNegated = glob.startsWith('!');
  // picomatch would read these as in a regular expression; in (auth)/+page.ts they are letters.
  const plain = glob.slice(Number(isNegated)).replace(/[()|+]/g, '\\$&');
  const expression = picomatch.makeRe(plain, { dot: true, nocase: true, noextglob: true });
  const fits = (text: string): boolean => expression.test(text.normalize());
  const matches = slashed.includes('/')
    ? (path: string) => fits(path) || (folder !== '.' && fits(path.slice(folder.length + 1)))
    : (path: string) => fits(nameOf(path));
  if (isNegated) return { matches: (path) => !matches(path), part: '' };
  const name = nameOf(glob.replace(/\{[^{}[/]*\}|\[\w+\]/g, '*'));
  return { matches, part: /[[\]{}]/.test(name) ? '' : longestWord(name) };
}
