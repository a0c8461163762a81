import { join } from 'node:path';
import { clip, pageOfLines } from '../project/page.ts';
import { statsOf } from '../project/real-path.ts';
import { forEachInSlices, sortInSlices } from '../project/slices.ts';
import type { Repository } from './repository.ts';
import { NUL } from './runner.ts';

interface FileStatus {
  path: string;
  /** git's two letters: the index against HEAD, then the work tree against the index. */
  code: string;
  renamedFrom?: string | undefined;
}

const WORDS: Record<string, string> = {
  M: 'modified',
  A: 'added',
  D: 'deleted',
  R: 'renamed',
  C: 'copied',
  T: 'type changed',
};
const SUBMODULES_NOTE =
  '[Uncommitted changes inside submodules are not listed. For those, run git status with run_command.]';
const CONFLICT = /U|AA|DD/;

/** Looking inside a submodule would run the programs that its config names. */
export async function readStatus(
  repository: Repository,
  pathspecs: string[],
  untracked: 'all' | 'normal',
): Promise<{ branch: string; files: FileStatus[] }> {
  const options = [
    '--porcelain',
    '-z',
    '--branch',
    '--ignore-submodules=dirty',
    `--untracked-files=${untracked}`,
  ];
  const files: FileStatus[] = [];
  let branch: string | undefined;
  let renamed: FileStatus | undefined;
  await forEachInSlices(await repository.list(['status', ...options, '--', ...pathspecs], NUL), (field) => {
    if (branch === undefined) branch = field.slice(3);
    else if (renamed) {
      renamed.renamedFrom = repository.fromTop(field);
      renamed = undefined;
    } else {
      const path = repository.fromTop(field.slice(3));
      const file = { path: path || './', code: field.slice(0, 2) };
      if (path !== undefined) files.push(file);
      if (/[RC]/.test(file.code)) renamed = file;
    }
  });
  return { branch: branch ?? '', files };
}

function describe(repository: Repository, { path, code, renamedFrom }: FileStatus): string[] {
  const name = `${renamedFrom ? `${renamedFrom} -> ` : ''}${path}${repository.hides(path) ? ' (protected)' : ''}`;
  if (code === '??') return [`untracked: ${name}`];
  if (CONFLICT.test(code)) return [`conflict: ${name}`];
  return ['staged', 'unstaged'].flatMap((side, index) => {
    const word = WORDS[code.charAt(index)];
    return word ? `${side}, ${word}: ${name}` : [];
  });
}

export async function status(repository: Repository, { offset }: { offset: number }): Promise<string> {
  const { branch, files } = await readStatus(repository, ['.'], 'normal');
  const lines: string[] = [];
  await forEachInSlices(files, (file) => lines.push(...describe(repository, file)));
  const [, name, upstream, distance] =
    /^(?:No commits yet on )?(.*?)(?:\.\.\.(\S+)(?: \[(.*)\])?)?$/.exec(branch) ?? [];
  const remarks = [
    branch.startsWith('No commits') && 'no commits yet',
    upstream && `tracks ${upstream}`,
    distance,
  ].filter(Boolean);
  const place =
    name === 'HEAD (no branch)' ? 'HEAD is detached' : [`On branch ${name}`, ...remarks].join(', ');
  const changes =
    lines.length > 0
      ? pageOfLines(await sortInSlices(lines), 'changes', offset, 500)
      : 'The working tree is clean.';
  const hasSubmodules = await statsOf(join(repository.project.root, '.gitmodules'));
  return `${place}.\n${changes}${hasSubmodules ? `\n${SUBMODULES_NOTE}` : ''}`;
}

export async function branches(repository: Repository, { offset }: { offset: number }): Promise<string> {
  const fields = [
    '%(symref)',
    '%(HEAD)',
    '%(refname:short)',
    '%(objectname:short)',
    '%(upstream:short)',
    '%(upstream:track,nobracket)',
    '%(subject)',
  ];
  const rows = await repository.list([
    'for-each-ref',
    `--format=${fields.join('%00')}`,
    'refs/heads',
    'refs/remotes',
  ]);
  const lines: string[] = [];
  await forEachInSlices(rows, (row) => {
    const [symbolic, mark, name, id, upstream, distance, subject = ''] = row.split('\0');
    const tracking = upstream ? ` [${upstream}${distance && `: ${distance}`}]` : '';
    if (!symbolic) lines.push(`${mark} ${name} ${id}${tracking} ${clip(subject, 100)}`);
  });
  return lines.length > 0
    ? pageOfLines(lines, 'branches', offset, 200)
    : 'There are no branches until the first commit.';
}
