import { access, constants } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { quote } from '../project/environment.ts';
import { Excerpt } from '../project/excerpt.ts';
import { GIT_CREDENTIAL } from '../project/git-folder.ts';
import { start } from '../project/process.ts';
import type { Sandbox } from '../project/sandbox.ts';
import { GIT_ENV, gitError, isFilter, type Repository } from './repository.ts';

/** One git command that changes the repository, checked and not yet run. */
export interface GitChange {
  /** What needs approval about the change itself. */
  concern?: string | undefined;
  /** The hooks and filters that it would run. */
  programs: string[];
  /** Protected files, by absolute path, that it changes once approved. */
  approved?: string[];
  /** Makes the change through `git`, and says what was done. */
  apply(git: (args: string[], input?: string) => Promise<string>, isSandboxed: boolean): Promise<string>;
}

/** Which of these hooks the repository has, and its own filters if the command runs those. */
export async function programsOf(
  repository: Repository,
  hooks: string[],
  withFilters: boolean,
): Promise<string[]> {
  const asked = ['rev-parse', '--git-path', 'hooks'];
  const [folder = ''] = await repository.list(asked, '\n', [0], repository.armed(asked));
  const endings = process.platform === 'win32' ? ['', '.exe'] : [''];
  const found: string[] = [];
  for (const name of hooks.flatMap((hook) => endings.map((ending) => hook + ending))) {
    const file = join(resolve(repository.project.root, folder), name);
    await access(file, constants.X_OK).then(
      () => found.push(`the ${name} hook`),
      () => {},
    );
  }
  const keys = repository.ownSettings.map(([key]) => key);
  return [
    ...found,
    ...keys.filter((key) => /^hook\..*\.command$/s.test(key) || (withFilters && isFilter(key))),
  ];
}

export async function reasonToAsk(
  { concern, programs }: GitChange,
  sandbox: () => Promise<Sandbox>,
): Promise<string | false> {
  const lacking = programs.length > 0 && (await (await sandbox()).lacking());
  const unconfined =
    lacking &&
    `This runs ${programs.join(', ')}, which is not sandboxed (${lacking}) and can do anything that you can.`;
  return [concern, unconfined].filter(Boolean).join(' ') || false;
}

/**
 * With no hooks or filters to run, git runs with them switched off, so one that appears meanwhile stays
 * unused.
 */
export async function applyChange(
  repository: Repository,
  change: GitChange,
  openSandbox: () => Promise<Sandbox>,
): Promise<string> {
  const hasPrograms = change.programs.length > 0;
  const sandbox = hasPrograms && !(await (await openSandbox()).lacking()) ? await openSandbox() : undefined;

  async function git(args: string[], input?: string): Promise<string> {
    // In the sandbox the config file has only the layout, so the other settings come as options.
    const settings = repository.ownSettings.filter(
      ([key, value]) =>
        !/=|^(?:include|extensions\.|core\.(?:bare|worktree|repositoryformatversion)$)/.test(key) &&
        (isFilter(key) || !GIT_CREDENTIAL.test(`${key} ${value}`)),
    );
    const variables = Object.entries(GIT_ENV).map((pair) => pair.join('='));
    const command = ['env', ...variables, ...repository.armed(args, settings).argv].map(quote).join(' ');
    const confined = await sandbox?.confine(command, {
      gitFolders: repository.gitFolders,
      approved: change.approved ?? [],
    });
    const launch = confined?.launch ?? (hasPrograms ? repository.armed(args) : repository.disarmed(args));
    const running = start(launch, repository.signal, input);
    const streams = [new Excerpt(running.stdout), new Excerpt(running.stderr)];
    const code = await running.ended;
    const notes = (await confined?.sweep()) ?? [];
    repository.signal.throwIfAborted();
    const output = [...streams.map(({ text }) => text.trim()), ...notes].filter(Boolean).join('\n');
    if (code === 0) return output;
    const where = confined ? ' in the sandbox' : '';
    throw gitError(
      output,
      hasPrograms
        ? `It ran with ${change.programs.join(', ')}${where}. Fix what is reported and try again.`
        : undefined,
    );
  }

  return change.apply(git, sandbox !== undefined);
}
