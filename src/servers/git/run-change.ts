import { readdir, realpath } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { ToolError } from '../../core/errors.ts';
import { isExecutable, quote } from '../project/environment.ts';
import { Excerpt } from '../project/excerpt.ts';
import type { Permit } from '../project/judged.ts';
import { withLocks } from '../project/lock.ts';
import { type Launch, start } from '../project/process.ts';
import { holds } from '../project/real-path.ts';
import { harmlessSettings } from '../project/sandbox/git-folder.ts';
import type { Sandbox } from '../project/sandbox/sandbox.ts';
import type { Site } from '../project/site.ts';
import type { Repository } from './repository.ts';
import { GIT_ENV, gitError, isFilter, isHook, NUL, nulEnded } from './runner.ts';

/** One git command that changes the repository, checked and not yet run. */
export interface GitChange {
  /** What needs approval about the change itself. */
  concern?: string | undefined;
  /** The hooks and filters that it would run. */
  programs: string[];
  /** Protected files, by absolute path, that it changes once approved. */
  approved?: string[];
  /** Once approved, git gets the real content of protected files and not their placeholders. */
  needsSecrets?: boolean;
  /** What it or its hooks may write into the work tree. */
  blobs?: string[];
  /** Makes the change through `git`, and says what was done. */
  apply(git: (args: string[], input?: string) => Promise<string>, isSandboxed: boolean): Promise<string>;
}

interface Outcome {
  code: number;
  output: string[];
}

/** What cannot be given as an option, or is in the config that git sees in the sandbox. */
const NOT_AN_OPTION = /=|^(?:extensions\.|core\.(?:bare|worktree|repositoryformatversion)$)/;

/** Which of these hooks the repository has, and its own filters if the command runs those. */
export async function programsOf(
  repository: Repository,
  hooks: string[],
  withFilters: boolean,
): Promise<string[]> {
  const folder = await hooksFolder(repository);
  const endings = process.platform === 'win32' ? ['', '.exe'] : [''];
  const found: string[] = [];
  for (const name of hooks.flatMap((hook) => endings.map((ending) => hook + ending))) {
    if (await isExecutable(join(folder, name))) found.push(`the ${name} hook`);
  }
  const keys = repository.ownSettings.map(([key]) => key);
  return [...found, ...keys.filter((key) => isHook(key) || (withFilters && isFilter(key)))];
}

async function hooksFolder(repository: Repository): Promise<string> {
  const [folder = ''] = await repository.list(['rev-parse', '--git-path', 'hooks'], { isArmed: true });
  return resolve(repository.project.root, folder);
}

export async function reasonToAsk(site: Site, change: GitChange): Promise<string | false> {
  const { concern, programs, needsSecrets } = change;
  const lacking = programs.length > 0 && (await (await site.sandbox()).lacking());
  const unconfined =
    lacking &&
    `This runs ${programs.join(', ')}, which is not sandboxed (${lacking}) and can do anything that you can.`;
  const exposed =
    needsSecrets && programs.length > 0 && `So ${programs.join(', ')} can read the secrets in the history.`;
  return [concern, unconfined || exposed].filter(Boolean).join(' ') || false;
}

/** Plans the change again while the repository is locked, and makes it. */
export function applyChange(
  repository: Repository,
  plan: () => Promise<GitChange>,
  permit: Permit,
): Promise<string> {
  return withLocks(repository.gitFolders, repository.signal, async () => {
    const change = await plan();
    permit(await reasonToAsk(repository.project.site, change));
    return apply(repository, change);
  });
}

/** With no hooks or filters to run, git runs with them switched off, so one that appears meanwhile stays unused. */
async function apply(repository: Repository, change: GitChange): Promise<string> {
  const hasPrograms = change.programs.length > 0;
  const offered = hasPrograms ? await repository.project.site.sandbox() : undefined;
  const sandbox = (await offered?.lacking()) ? undefined : offered;

  async function git(args: string[], input?: string): Promise<string> {
    const { code, output } = sandbox
      ? await withSecretsUnchanged(repository, change, () =>
          runConfined(repository, sandbox, change, args, input),
        )
      : await run(repository, hasPrograms ? repository.armed(args) : repository.disarmed(args), input);
    repository.signal.throwIfAborted();
    const text = output.filter(Boolean).join('\n');
    if (code === 0) return text;
    const hint = `It ran with ${change.programs.join(', ')}${sandbox ? ' in the sandbox' : ''}. Fix what is reported and try again.`;
    throw gitError(text, hasPrograms ? hint : undefined);
  }

  return change.apply(git, sandbox !== undefined);
}

async function run({ signal }: Repository, launch: Launch, input: string | undefined): Promise<Outcome> {
  const running = start(launch, signal, input);
  const streams = [new Excerpt(running.stdout), new Excerpt(running.stderr)];
  return { code: await running.ended, output: streams.map(({ text }) => text.trim()) };
}

async function runConfined(
  repository: Repository,
  sandbox: Sandbox,
  { approved = [], needsSecrets, blobs = [] }: GitChange,
  args: string[],
  input: string | undefined,
): Promise<Outcome> {
  const settings = harmlessSettings(repository.ownSettings).filter(([key]) => !NOT_AN_OPTION.test(key));
  const variables = Object.entries(GIT_ENV).map((pair) => pair.join('='));
  const command = ['env', ...variables, ...repository.armed(args, settings).argv].map(quote).join(' ');
  const { gitFolders } = repository;
  const confined = await sandbox.confine(command, {
    gitFolders,
    approved,
    needsSecrets,
    readable: await hookFiles(repository),
  });
  // Setting up the sandbox reads the history, and may find secrets that the plan did not know of.
  const secrets = await repository.knownSecrets();
  if (!needsSecrets && blobs.some((id) => secrets.has(id))) {
    throw new ToolError("One of the files has a protected file's content, so this needs approval.", {
      hint: 'Nothing was done. Make the same call again.',
      code: 'changed',
    });
  }
  const { code, output } = await run(repository, confined.launch, input);
  return { code, output: [...output, ...(await confined.sweep())] };
}

/** git would silently pass over a hook that it cannot see. Links that a command could have made open nothing. */
async function hookFiles(repository: Repository): Promise<string[]> {
  const folder = await hooksFolder(repository);
  const { project, gitFolders } = repository;
  if (holds(project.root, folder) && !gitFolders.some((each) => holds(each, folder))) return [];
  const files = (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
  return [folder, ...(await Promise.all([folder, ...files].map((path) => realpath(path).catch(() => path))))];
}

/** A hook's `git diff` or `git stash` would fail on a tracked file that the sandbox hides. */
async function withSecretsUnchanged<T>(
  repository: Repository,
  { approved = [] }: GitChange,
  work: () => Promise<T>,
): Promise<T> {
  const flagged = async (tag: string, signal: AbortSignal): Promise<string[]> => {
    const paths: string[] = [];
    for await (const batch of repository.stream(['ls-files', '-v', '-z', '--', ':/'], { ...NUL, signal })) {
      paths.push(...batch.filter((entry) => entry.startsWith(tag) && repository.hides(entry.slice(2))));
    }
    return paths.map((entry) => entry.slice(2));
  };
  const flag = async (option: string, paths: string[], signal: AbortSignal): Promise<void> => {
    if (paths.length === 0) return;
    await repository.list(['update-index', option, '-z', '--stdin'], { input: nulEnded(paths), signal });
  };
  const secrets = (await flagged('H', repository.signal)).filter(
    (path) => !approved.includes(join(repository.project.root, path)),
  );
  if (secrets.length === 0) return work();
  const uncancelled = new AbortController().signal;
  await flag('--skip-worktree', secrets, uncancelled);
  try {
    return await work();
  } finally {
    const left = new Set(await flagged('S', uncancelled));
    await flag(
      '--no-skip-worktree',
      secrets.filter((path) => left.has(path)),
      uncancelled,
    );
  }
}
