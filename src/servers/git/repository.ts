import { resolve } from 'node:path';
import { ToolError } from '../../core/errors.ts';
import { commandEnvironment, findProgram, trustedPath } from '../project/environment.ts';
import { Excerpt } from '../project/excerpt.ts';
import { type Launch, records, start } from '../project/process.ts';
import { isHidden, type Project, type Rules } from '../project/project.ts';
import { inside, realPathOf } from '../project/real-path.ts';

type Setting = [key: string, value: string];

/** Output that does not depend on the user's taste, and no work that goes on after the call. */
const PLAIN: Setting[] = [
  ['core.quotePath', 'false'],
  ['color.ui', 'false'],
  ['i18n.logOutputEncoding', 'utf-8'],
  ['log.showSignature', 'false'],
  ['core.fsmonitor', ''],
  ['submodule.recurse', 'false'],
  ['gc.auto', '0'],
  ['maintenance.auto', 'false'],
  ['safe.bareRepository', 'explicit'],
];
/**
 * No transport is allowed, so a partial clone cannot start the program that its config names for fetching.
 */
export const GIT_ENV = {
  GIT_ALLOW_PROTOCOL: 'none',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  LANGUAGE: 'en',
};
/** A signing program finds its agent through these. */
const SIGNING_VARIABLES = [
  'SSH_AUTH_SOCK',
  'GNUPGHOME',
  'GPG_TTY',
  'DISPLAY',
  'WAYLAND_DISPLAY',
  'XDG_RUNTIME_DIR',
  'DBUS_SESSION_BUS_ADDRESS',
];
const SIGNERS: Setting[] = [
  ['gpg.program', 'gpg'],
  ['gpg.x509.program', 'gpgsm'],
  ['gpg.ssh.program', 'ssh-keygen'],
  ['gpg.ssh.defaultkeycommand', ''],
];
const MAX_RECORDS = 500_000;

/**
 * The repository that the root is in, for one call. Run through here, git starts no program that it
 * configures.
 */
export class Repository {
  readonly project: Project;
  readonly rules: Rules;
  readonly signal: AbortSignal;
  /** The way from the top of the work tree to the root, with a closing slash unless it is empty. */
  prefix = '';
  gitFolders: string[] = [];
  /** What the repository's own config sets. */
  ownSettings: Setting[] = [];
  readonly #launch: Launch;
  #disarming: Setting[] = [['core.hooksPath', '/dev/null']];

  private constructor(project: Project, rules: Rules, launch: Launch, signal: AbortSignal) {
    this.project = project;
    this.rules = rules;
    this.#launch = launch;
    this.signal = signal;
  }

  static async open(project: Project, signal: AbortSignal): Promise<Repository> {
    const [path, rules] = await Promise.all([trustedPath(project.root), project.rules()]);
    const program = await findProgram('git', path);
    if (!program)
      throw new ToolError('git is not installed, or not on the PATH outside the workspace.', {
        hint: 'Ask the user to install it.',
      });
    const signing = Object.fromEntries(SIGNING_VARIABLES.map((name) => [name, process.env[name]]));
    const env = { ...commandEnvironment(project), ...signing, ...GIT_ENV, PATH: path };
    const repository = new Repository(
      project,
      rules,
      { argv: [program, '--no-pager'], cwd: project.root, env },
      signal,
    );
    await Promise.all([repository.#locate(), repository.#readSettings()]);
    return repository;
  }

  /** git with all that the repository configures, for the sandbox or after approval. */
  armed(args: readonly string[], settings: readonly Setting[] = []): Launch {
    const options = [...settings, ...PLAIN].flatMap(([key, value]) => ['-c', `${key}=${value}`]);
    return { ...this.#launch, argv: [...this.#launch.argv, ...options, ...args] };
  }

  disarmed(args: readonly string[]): Launch {
    return this.armed(args, this.#disarming);
  }

  /** What git prints, a batch of records at a time. */
  async *stream(
    args: readonly string[],
    separator = '\n',
    okCodes = [0],
    launch = this.disarmed(args),
  ): AsyncGenerator<string[]> {
    const running = start(launch, this.signal);
    const complaint = new Excerpt(running.stderr);
    yield* records(running, separator);
    const code = await running.ended;
    this.signal.throwIfAborted();
    if (!okCodes.includes(code)) throw gitError(complaint.text);
  }

  async list(...request: Parameters<Repository['stream']>): Promise<string[]> {
    const all: string[] = [];
    for await (const batch of this.stream(...request)) {
      if (all.push(...batch) <= MAX_RECORDS) continue;
      throw new ToolError(`git ${request[0][0]} lists more than ${MAX_RECORDS} entries.`, {
        hint: 'Narrow it with a path, or add generated folders to .gitignore.',
      });
    }
    return all;
  }

  /** The id of the commit that a name stands for, if any. A blob or a tree would get round the path check. */
  async find(ref: string): Promise<string | undefined> {
    if (/^[-^]|[\0\n]/.test(ref)) return undefined;
    const [id] = await this.list(['rev-parse', '--verify', '--quiet', `${ref}^{commit}`], '\n', [0, 1, 128]);
    return id && /^[0-9a-f]+$/.test(id) ? id : undefined;
  }

  async commit(ref: string): Promise<string> {
    const id = await this.find(ref);
    if (id) return id;
    throw new ToolError(
      ref === 'HEAD' ? 'There are no commits yet.' : `${JSON.stringify(ref)} is not a commit, branch or tag.`,
      {
        hint: 'See what there is with git_log or git_branches.',
        code: 'not_found',
      },
    );
  }

  /** A commit, or a range such as `main..HEAD`, by ids. */
  async range(ref: string): Promise<string> {
    const [, from, dots, to] = /^(.*?)(\.{2,3})(.*)$/.exec(ref) ?? [];
    if (!dots) return this.commit(ref);
    return (await Promise.all([this.commit(from || 'HEAD'), this.commit(to || 'HEAD')])).join(dots);
  }

  /** A checked path, which git can read neither as an option nor as pathspec magic. */
  async pathspec(path: string): Promise<string> {
    return `./${(await this.project.check(path, 'name')).path}`;
  }

  /** A path from the top of the work tree, as seen from the root; `undefined` when it is outside. */
  fromTop(path: string): string | undefined {
    return path.startsWith(this.prefix) ? path.slice(this.prefix.length) : undefined;
  }

  hides(path: string): boolean {
    return isHidden(this.rules(path));
  }

  async #locate(): Promise<void> {
    const asked = ['--show-toplevel', '--absolute-git-dir', '--git-common-dir'];
    const printed = await this.list(['rev-parse', ...asked]);
    const [top = '', ...folders] = await Promise.all(
      printed.map((path) => realPathOf(resolve(this.project.root, path))),
    );
    const way = inside(top, this.project.root);
    if (way === undefined) throw gitError('not a git repository');
    this.prefix = way && `${way}/`;
    this.gitFolders = [...new Set(folders)];
  }

  async #readSettings(): Promise<void> {
    const fields = await this.list(['config', '--list', '--show-scope', '-z'], '\0');
    const users = new Map<string, string>(SIGNERS);
    for (let at = 0; at + 1 < fields.length; at += 2) {
      const [key = '', ...lines] = (fields[at + 1] as string).split('\n');
      const value = lines.length > 0 ? lines.join('\n') : 'true';
      if (fields[at] === 'local' || fields[at] === 'worktree') this.ownSettings.push([key, value]);
      else if (fields[at] !== 'command') users.set(key, value);
    }
    const overrides = this.ownSettings.flatMap(([key]): Setting[] => {
      if (/^hook\..*\.command$/s.test(key)) return [[key.replace(/command$/, 'enabled'), 'false']];
      if (/^filter\..*\.required$/s.test(key)) return [[key, 'false']];
      if (key === 'gpg.openpgp.program') return [[key, users.get(key) ?? users.get('gpg.program') ?? '']];
      return isFilter(key) || SIGNERS.some(([signer]) => signer === key) ? [[key, users.get(key) ?? '']] : [];
    });
    if (overrides.some(([key]) => /[=\ufffd]/.test(key))) {
      throw new ToolError(
        "The repository's config names a filter or hook in a way that cannot be switched off.",
        {
          hint: 'Ask the user to look at .git/config.',
        },
      );
    }
    this.#disarming = [...this.#disarming, ...overrides];
  }
}

export function isFilter(key: string): boolean {
  return /^(?:filter|lfs\.extension)\..*\.(?:clean|smudge|process)$/s.test(key);
}

const NEXT_STEPS: [symptom: RegExp, hint: string][] = [
  [/tell me who you are|auto-detect email/, 'Ask the user to set user.name and user.email in git.'],
  [/would be overwritten/, 'Nothing was changed. Commit those files first, or ask the user.'],
  [/no such ref: HEAD|no such path/, 'Only a file that has been committed has a history.'],
  [/index\.lock/, 'Another git process is at work. Try again shortly.'],
  [/unknown option .show-scope/, 'git 2.26 or later is needed.'],
];

export function gitError(output: string, otherwise = 'Check the arguments against git_status.'): ToolError {
  if (/not a git repository|must be run in a work tree|cannot use bare repository/.test(output)) {
    return new ToolError('The workspace is not a git repository, nor inside one.', {
      hint: 'Ask the user to run git init there, or to name another root.',
      code: 'not_a_repository',
    });
  }
  const hint = NEXT_STEPS.find(([symptom]) => symptom.test(output))?.[1] ?? otherwise;
  return new ToolError(
    `git failed: ${output.replace(/^(?:fatal|error): /, '').trim() || 'it gave no reason.'}\n`,
    { hint },
  );
}
