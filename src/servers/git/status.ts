import { join } from 'node:path';
import { clip, pageOfLines } from '../project/page.ts';
import { statsOf } from '../project/real-path.ts';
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
  const [header = '', ...fields] = await repository.list(['status', ...options, '--', ...pathspecs], NUL);
  const files: FileStatus[] = [];
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at] as string;
    const code = field.slice(0, 2);
    const renamedFrom = /[RC]/.test(code) ? repository.fromTop(fields[++at] as string) : undefined;
    const path = repository.fromTop(field.slice(3));
    if (path !== undefined) files.push({ path: path || './', code, renamedFrom });
  }
  return { branch: header.slice(3), files };
}

export async function status(repository: Repository, { offset }: { offset: number }): Promise<string> {
  const { branch, files } = await readStatus(repository, ['.'], 'normal');
  const lines = files.flatMap(({ path, code, renamedFrom }) => {
    const name = `${renamedFrom ? `${renamedFrom} -> ` : ''}${path}${repository.hides(path) ? ' (protected)' : ''}`;
    if (code === '??') return `untracked: ${name}`;
    if (CONFLICT.test(code)) return `conflict: ${name}`;
    return ['staged', 'unstaged'].flatMap((side, index) => {
      const word = WORDS[code.charAt(index)];
      return word ? `${side}, ${word}: ${name}` : [];
    });
  });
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
    lines.length > 0 ? pageOfLines(lines.sort(), 'changes', offset, 500) : 'The working tree is clean.';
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
  const lines = rows.flatMap((row) => {
    const [symbolic, mark, name, id, upstream, distance, subject = ''] = row.split('\0');
    const tracking = upstream ? ` [${upstream}${distance && `: ${distance}`}]` : '';
    return symbolic ? [] : `${mark} ${name} ${id}${tracking} ${clip(subject, 100)}`;
  });
  return lines.length > 0
    ? pageOfLines(lines, 'branches', offset, 200)
    : 'There are no branches until the first commit.';
}
