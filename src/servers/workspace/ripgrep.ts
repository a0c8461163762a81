import { rgPath } from '@vscode/ripgrep';
import { ToolError } from '../../core/errors.ts';
import { Excerpt } from '../project/excerpt.ts';
import { records, start } from '../project/process.ts';
import { isHidden, type Project } from '../project/project.ts';
import { sortInSlices } from '../project/slices.ts';
import { TEMP_ENDING } from './atomic.ts';
import type { NameFilter } from './glob.ts';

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
/** Keeps a command line within the Windows limit. */
const MAX_PART_LENGTH = 32;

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

/** Spares ripgrep the files that cannot match. A file type, unlike a glob, leaves ignored files ignored. */
export function onlyNames(filter: NameFilter | undefined): string[] {
  if (!filter || filter.parts.includes('')) return [];
  const anyCase = (part: string): string =>
    part.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
  const globs = [...new Set(filter.parts)].map((part) => `*${anyCase(part.slice(0, MAX_PART_LENGTH))}*`);
  return [...[...globs, '*[! -~]*'].map((glob) => `--type-add=wanted:${glob}`), '--type=wanted'];
}

/** The files that are not ignored and that `wanted` takes, sorted, and how many more are protected. */
export async function listFiles(
  project: Project,
  signal: AbortSignal,
  wanted?: NameFilter,
  folder = '.',
): Promise<{ files: string[]; hidden: number }> {
  const rules = await project.rules();
  const files: string[] = [];
  let hidden = 0;
  for await (const lines of ripgrep(project, ['--files', ...onlyNames(wanted)], [folder], signal)) {
    for (const line of lines) {
      const path = line.slice('./'.length);
      if (wanted && !wanted.matches(path)) continue;
      if (isHidden(rules(path))) hidden++;
      else files.push(path);
    }
    if (files.length > MAX_FILES) {
      throw new ToolError(`There are more than ${MAX_FILES} such files.`, {
        hint: 'Use find_files with a narrower pattern or path, or add generated folders to .gitignore.',
      });
    }
  }
  return { files: await sortInSlices(files), hidden };
}
