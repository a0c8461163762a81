import { join } from 'node:path';
import { messageOf, ToolError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';
import { clip } from '../project/page.ts';
import { statsOf } from '../project/real-path.ts';
import { forEachInSlices } from '../project/slices.ts';
import type { Repository } from './repository.ts';
import { type GitChange, programsOf } from './run-change.ts';
import { nulEnded } from './runner.ts';
import { readStatus } from './status.ts';

const ANY_CHANGE_HOOKS = ['post-index-change', 'reference-transaction'];
const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit', ...ANY_CHANGE_HOOKS];
const DIFF = ['diff', '--no-renames', '--no-relative', '--ignore-submodules=dirty'];

const named = (paths: string[]): string => clip(paths.slice(0, 1500).join(', '), 3000);
const lines = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n');

/** git is given the exact files, so a secret that appears meanwhile is not staged either. */
export async function planAdd(repository: Repository, { paths }: { paths: string[] }): Promise<GitChange> {
  const skipped = new Set<string>();
  const pathspecs: string[] = [];
  for (const path of paths) {
    try {
      pathspecs.push(await repository.pathspec(path));
    } catch (error) {
      if (!(error instanceof ToolError && error.code === 'protected' && paths.length > 1)) throw error;
      skipped.add(path);
    }
  }
  const { files } = pathspecs.length > 0 ? await readStatus(repository, pathspecs, 'all') : { files: [] };
  await assertKnown(repository, pathspecs, files);
  const staged: string[] = [];
  await forEachInSlices(files, ({ path, code, renamedFrom }) => {
    if (code[1] === ' ') return;
    for (const name of code[1] === 'R' && renamedFrom ? [path, renamedFrom] : [path]) {
      if (name.includes('\ufffd')) {
        throw new ToolError(`The name ${name} is not UTF-8.`, {
          hint: 'Nothing was staged. Ask the user to rename or stage it.',
        });
      }
      if (repository.hides(name)) skipped.add(name);
      else staged.push(name.replace(/\/$/, ''));
    }
  });
  return {
    programs: staged.length > 0 ? await programsOf(repository, ['post-index-change'], true) : [],
    async apply(git) {
      const input = nulEnded(staged);
      const output =
        input && (await git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], input));
      const done =
        staged.length > 0
          ? `Staged ${staged.length} ${staged.length === 1 ? 'file' : 'files'}: ${named(staged)}`
          : 'Nothing new to stage.';
      return lines(done, skipped.size > 0 && `Skipped as protected: ${named([...skipped])}`, output);
    },
  };
}

/** As git does, refuses a path that matches nothing or only what is ignored. */
async function assertKnown(
  repository: Repository,
  pathspecs: string[],
  changed: { path: string }[],
): Promise<void> {
  const unknown = new Set(pathspecs.filter((pathspec) => pathspec !== './.'));
  await forEachInSlices(changed, ({ path }) => unknown.delete(`./${path}`));
  for (const pathspec of unknown) {
    const listing = repository.stream([
      'ls-files',
      '--cached',
      '--others',
      '--exclude-standard',
      '--',
      pathspec,
    ]);
    const isKnown = !(await listing.next()).done;
    await listing.return(undefined);
    if (isKnown) continue;
    const isThere = await statsOf(join(repository.project.root, pathspec));
    throw new ToolError(
      `${pathspec.slice(2)} ${isThere ? 'is ignored by git, or holds no files' : 'matches no file'}.`,
      {
        hint: 'Nothing was staged. See what has changed with git_status.',
        code: 'not_found',
      },
    );
  }
}

export async function planCommit(
  repository: Repository,
  { message }: { message: string },
): Promise<GitChange> {
  const staged = await repository.changedFiles(DIFF, ['--cached']);
  if (staged.length === 0 && !(await repository.find('MERGE_HEAD'))) {
    throw new ToolError('Nothing is staged, so there is nothing to commit.', {
      hint: 'Stage changes with git_add first.',
    });
  }
  const programs = await programsOf(repository, COMMIT_HOOKS, false);
  const [unseen, blobs]: [string[], string[]] = [[], []];
  let needsSecrets = false;
  await forEachInSlices(staged, ({ names: [name = ''], blob, isSecret }) => {
    const path = repository.fromTop(name);
    if (path === undefined || repository.hides(path)) return void unseen.push(name);
    // Hooks such as lint-staged stash what is staged and check it out again.
    blobs.push(blob);
    if (!isSecret || programs.length === 0) return;
    unseen.push(name);
    needsSecrets = true;
  });
  const [signs] = await repository.list(['config', '--type=bool', 'commit.gpgSign'], { okCodes: [0, 1] });
  return {
    concern:
      unseen.length > 0
        ? `The commit includes files that are outside the workspace, are protected or have a protected file's content: ${named(unseen)}.`
        : undefined,
    programs,
    needsSecrets,
    blobs,
    async apply(git, isSandboxed) {
      // Hooks must not reach the signing key, so the commit is signed afterwards, without them.
      const signsLater = isSandboxed && signs === 'true';
      const output = await git(
        ['commit', '--quiet', '--cleanup=whitespace', '--file=-', ...(signsLater ? ['--no-gpg-sign'] : [])],
        message,
      );
      const signing = [
        'commit',
        '--quiet',
        '--amend',
        '--only',
        '--allow-empty',
        '--no-edit',
        '--cleanup=verbatim',
        '--gpg-sign',
      ];
      const unsigned =
        signsLater &&
        (await repository.list(signing).then(
          () => '',
          (error) => `The commit is not signed. ${messageOf(error)}`,
        ));
      const [subject = '', ...counts] = await repository.list([
        'log',
        '-1',
        '--format=%h: %s',
        '--shortstat',
        '--no-ext-diff',
        '--no-textconv',
      ]);
      return lines(`Committed ${clip(subject, 300)}`, counts.join('').trim(), unsigned, output);
    },
  };
}

export async function planSwitch(
  repository: Repository,
  { branch, create, startPoint }: { branch: string; create: boolean; startPoint?: string | undefined },
): Promise<GitChange> {
  const isName =
    !/^-|@\{|\0/.test(branch) &&
    (await repository.list(['check-ref-format', '--branch', branch], { okCodes: [0, 128] })).length > 0;
  if (!isName)
    throw new ToolError(`${JSON.stringify(branch)} is not a valid branch name.`, {
      hint: 'Use a name such as fix/login.',
    });
  if (startPoint && !create)
    throw new ToolError('startPoint is for a new branch.', { hint: 'Pass create as well.' });
  const head = await repository.find('HEAD');
  const { target, remote } = create
    ? { target: startPoint ? await repository.commit(startPoint) : head }
    : await findBranch(repository, branch);
  const base = head ?? (await repository.emptyTree());
  const changed = target ? await repository.changedFiles(DIFF, [base, target]) : [];
  const [outside, guarded]: [string[], string[]] = [[], []];
  let needsSecrets = false;
  await forEachInSlices(changed, ({ names: [name = ''], isSecret }) => {
    const path = repository.fromTop(name);
    if (path === undefined) return void outside.push(name);
    if (isSecret || repository.rules(path)) guarded.push(path);
    needsSecrets ||= isSecret || repository.hides(path);
  });
  if (outside.length > 0) {
    throw new ToolError(`Switching would change files outside the workspace: ${named(outside)}.`, {
      hint: 'Ask the user to switch.',
      code: 'outside_workspace',
    });
  }
  return {
    concern:
      guarded.length > 0
        ? `Switching changes files that are protected, or have a protected file's content: ${named(guarded)}.`
        : undefined,
    needsSecrets,
    blobs: changed.map(({ blob }) => blob),
    approved: guarded.map((path) => join(repository.project.root, path)),
    programs: await programsOf(repository, ['post-checkout', ...ANY_CHANGE_HOOKS], changed.length > 0),
    async apply(git) {
      const to =
        create || remote
          ? ['--no-track', '--create', branch, ...(target ? [target] : [])]
          : ['--no-guess', branch];
      // By default git overwrites an ignored file, such as a local .env, that the other branch tracks.
      const output = await git(['switch', '--quiet', '--no-overwrite-ignore', ...to]);
      // This writes the config, which is read-only in the sandbox.
      if (remote) await repository.list(['branch', `--set-upstream-to=${remote}`, branch]);
      return lines(`Switched to ${create || remote ? 'the new branch ' : ''}${branch}.`, output);
    },
  };
}

/** A local branch, or else the one remote branch of that name. */
async function findBranch(
  repository: Repository,
  branch: string,
): Promise<{ target: string | undefined; remote?: string }> {
  const refs = await repository.list(['for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/remotes']);
  if (refs.includes(`refs/heads/${branch}`))
    return { target: await repository.commit(`refs/heads/${branch}`) };
  const short = (ref: string): string => ref.replace(/^refs\/(?:heads|remotes\/[^/]+)\//, '');
  const [remote, ...others] = refs.filter((ref) => short(ref) === branch);
  if (remote && others.length === 0) return { target: await repository.commit(remote), remote };
  throw new ToolError(remote ? `Several remotes have a branch ${branch}.` : `There is no branch ${branch}.`, {
    hint: remote
      ? 'Pass create, and one of them as startPoint.'
      : (didYouMean(branch, new Set(refs.map(short))) ?? 'To make it, pass create.'),
    code: 'not_found',
  });
}
