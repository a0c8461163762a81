import { rgPath } from '@vscode/ripgrep';
import picomatch from 'picomatch';
import { ToolError } from '../../core/errors.ts';
import { Excerpt } from '../project/excerpt.ts';
import { records, start } from '../project/process.ts';
import { isHidden, type Project } from '../project/project.ts';
import { TEMP_ENDING } from './atomic.ts';

// A name with a line break would pass for two names.
const SKIPPED = ['.git', `*${TEMP_ENDING}`, '*\n*'];
const COMMON = [
  '--no-config',
  '--hidden',
  '--no-require-git',
  '--no-messages',
  '--no-ignore-messages',
  '--path-separator=/',
];
const MAX_FILES = 500_000;
const MAX_STARS = 5;

/** The lines that ripgrep prints, a batch at a time. Paths are relative to the root. */
export async function* ripgrep(
  { root }: Project,
  options: string[],
  paths: string[],
  signal: AbortSignal,
): AsyncGenerator<string[]> {
  const skips = SKIPPED.map((glob) => `--glob=!${glob}`);
  const argv = [
    rgPath,
    ...COMMON,
    ...skips,
    ...options,
    '--',
    ...paths.map((path) => (path === '.' ? './' : `./${path}`)),
  ];
  const { HOME, USERPROFILE, XDG_CONFIG_HOME } = process.env;
  const running = start({ argv, cwd: root, env: { HOME, USERPROFILE, XDG_CONFIG_HOME } }, signal);
  const complaint = new Excerpt(running.stderr);
  yield* records(running, '\n');
  const code = await running.ended;
  signal.throwIfAborted();
  // A file that cannot be read also gives code 2, but no message.
  if (code > 2 || (code === 2 && complaint.length > 0)) {
    throw new ToolError(
      `The search failed: ${complaint.text.replace(/^rg: /, '').trim() || `code ${code}`}`,
      {
        hint: 'Check the pattern and the encoding. Regular expressions have no look-around or back-references.',
      },
    );
  }
}

/** The files that are not ignored and that `wanted` takes, sorted, and how many more are protected. */
export async function listFiles(
  project: Project,
  {
    folder = '.',
    options = [],
    wanted,
  }: { folder?: string; options?: string[]; wanted?: (path: string) => boolean },
  signal: AbortSignal,
): Promise<{ files: string[]; hidden: number }> {
  const rules = await project.rules();
  const files: string[] = [];
  let hidden = 0;
  for await (const lines of ripgrep(project, ['--files', ...options], [folder], signal)) {
    for (const line of lines) {
      const path = line.slice(2);
      if (wanted && !wanted(path)) continue;
      if (isHidden(rules(path))) hidden++;
      else files.push(path);
    }
    if (files.length > MAX_FILES) {
      throw new ToolError(`There are more than ${MAX_FILES} such files.`, {
        hint: 'Use find_files with a narrower pattern or path, or add generated folders to .gitignore.',
      });
    }
  }
  return { files: files.sort(), hidden };
}

/**
 * Tests paths under `folder` against a glob, whatever their case and Unicode form. ripgrep's own globs
 * would bring ignored files back.
 */
export function globMatcher(given: string, folder: string, root: string): (path: string) => boolean {
  const slashed = given
    .trim()
    .replaceAll('\\', '/')
    .replace(`${root.replaceAll('\\', '/')}/`, './');
  const glob = slashed
    .normalize()
    .replace(/\/$/, '/**')
    .replace(/^\.?\//, '');
  if (
    /^!?$/.test(glob) ||
    glob.split('/').some((part) => part === '..' || part.split(/\*+/).length > MAX_STARS + 1)
  ) {
    throw new ToolError(`${JSON.stringify(given)} is not a pattern that can be used.`, {
      hint: `Give a glob such as *.py or src/**/*.ts, without "..", and with at most ${MAX_STARS} stars in a name.`,
    });
  }
  const isNegated = glob.startsWith('!');
  // picomatch would read these as in a regular expression; in (auth)/+page.ts they are letters.
  const plain = glob.slice(Number(isNegated)).replace(/[()|+]/g, '\\$&');
  const expression = picomatch.makeRe(plain, {
    dot: true,
    nocase: true,
    noextglob: true,
  });
  const matches = (text: string): boolean => expression.test(text.normalize());
  if (!slashed.includes('/')) return (path) => matches(path.slice(path.lastIndexOf('/') + 1)) !== isNegated;
  return (path) =>
    (matches(path) || (folder !== '.' && matches(path.slice(folder.length + 1)))) !== isNegated;
}
