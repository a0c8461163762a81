import { ToolError } from '../../core/errors.ts';
import { commandEnvironment, findProgram, trustedPath } from '../project/environment.ts';
import { Excerpt } from '../project/excerpt.ts';
import { type Input, type Launch, records, start } from '../project/process.ts';
import { isHidden, type Project, type Rules } from '../project/project.ts';

export type Setting = [key: string, value: string];

interface RunOptions {
  /** What ends a record; a line break by default. */
  separator?: string;
  okCodes?: number[];
  input?: Input;
  env?: NodeJS.ProcessEnv;
  isArmed?: boolean;
  signal?: AbortSignal;
}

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
 * No transport is allowed, so a partial clone cannot start the program that its config names for fetching. A
 * replacement could put a protected file behind a harmless name.
 */
export const GIT_ENV = {
  GIT_ALLOW_PROTOCOL: 'none',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  LANGUAGE: 'en',
};
/** A signing program finds its agent through these. */
const SIGNING_VARIABLES =
  'SSH_AUTH_SOCK GNUPGHOME GPG_TTY DISPLAY WAYLAND_DISPLAY XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS'.split(
    ' ',
  );
const SIGNERS: Setting[] = [
  ['gpg.program', 'gpg'],
  ['gpg.x509.program', 'gpgsm'],
  ['gpg.ssh.program', 'ssh-keygen'],
  ['gpg.ssh.defaultkeycommand', ''],
];
const MAX_RECORDS = 500_000;
export const NUL = { separator: '\0' };

/** git, for one call. Run through here, it starts no program that the repository configures. */
export class Git {
  readonly project: Project;
  readonly signal: AbortSignal;
  rules!: Rules;
  /** What the repository's own config sets, and what the user's does. */
  readonly ownSettings: Setting[] = [];
  readonly userSettings: Setting[] = [];
  #launch!: Launch;
  readonly #disarming: Setting[] = [['core.hooksPath', '/dev/null']];

  protected constructor(project: Project, signal: AbortSignal) {
    this.project = project;
    this.signal = signal;
  }

  /** At the root, or else on one git folder with no work tree in sight. */
  static async at(project: Project, signal: AbortSignal, gitFolder?: string): Promise<Git> {
    const git = new Git(project, signal);
    await git.findProgram(gitFolder);
    await git.readSettings();
    return git;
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
    { separator = '\n', okCodes = [0], input, env, isArmed, signal = this.signal }: RunOptions = {},
  ): AsyncGenerator<string[]> {
    const launch = isArmed ? this.armed(args) : this.disarmed(args);
    const running = start({ ...launch, env: { ...launch.env, ...env } }, signal, input);
    const complaint = new Excerpt(running.stderr);
    yield* records(running, separator);
    const code = await running.ended;
    signal.throwIfAborted();
    if (!okCodes.includes(code)) throw gitError(complaint.text);
  }

  async list(args: readonly string[], options?: RunOptions): Promise<string[]> {
    const all: string[] = [];
    for await (const batch of this.stream(args, options)) {
      if (all.push(...batch) <= MAX_RECORDS) continue;
      throw new ToolError(`git ${args[0]} lists more than ${MAX_RECORDS} entries.`, {
        hint: 'Narrow it with a path, or add generated folders to .gitignore.',
      });
    }
    return all;
  }

  hides(path: string): boolean {
    return isHidden(this.rules(path));
  }

  protected async findProgram(gitFolder?: string): Promise<void> {
    const { project } = this;
    const [path, rules] = await Promise.all([trustedPath(project.root), project.rules()]);
    const program = await findProgram('git', path);
    if (!program) {
      throw new ToolError('git is not installed, or not on the PATH outside the workspace.', {
        hint: 'Ask the user to install it.',
      });
    }
    const signing = Object.fromEntries(SIGNING_VARIABLES.map((name) => [name, process.env[name]]));
    const place = gitFolder ? ['--git-dir=.', '--work-tree=.'] : [];
    this.rules = rules;
    this.#launch = {
      argv: [program, '--no-pager', ...place],
      cwd: gitFolder ?? project.root,
      env: { ...commandEnvironment(project), ...signing, ...GIT_ENV, PATH: path },
    };
  }

  protected async readSettings(): Promise<void> {
    const fields = await this.list(['config', '--list', '--show-scope', '-z'], NUL);
    const trusted = new Map<string, string>(SIGNERS);
    for (let at = 0; at + 1 < fields.length; at += 2) {
      const [key = '', ...lines] = (fields[at + 1] as string).split('\n');
      const value = lines.length > 0 ? lines.join('\n') : 'true';
      if (fields[at] === 'global') this.userSettings.push([key, value]);
      if (fields[at] === 'local' || fields[at] === 'worktree') this.ownSettings.push([key, value]);
      else if (fields[at] !== 'command') trusted.set(key, value);
    }
    const overrides = this.ownSettings.flatMap(([key]): Setting[] => {
      if (isHook(key)) return [[key.replace(/command$/, 'enabled'), 'false']];
      if (/^filter\..*\.required$/s.test(key)) return [[key, 'false']];
      if (key === 'gpg.openpgp.program') return [[key, trusted.get(key) ?? trusted.get('gpg.program') ?? '']];
      const isProgram = isFilter(key) || SIGNERS.some(([signer]) => signer === key);
      return isProgram ? [[key, trusted.get(key) ?? '']] : [];
    });
    if (overrides.some(([key]) => /[=\ufffd]/.test(key))) {
      throw new ToolError("The repository's config names a filter or hook that cannot be switched off.", {
        hint: 'Ask the user to look at .git/config.',
      });
    }
    this.#disarming.push(...overrides);
  }
}

export function isHook(key: string): boolean {
  return /^hook\..*\.command$/s.test(key);
}

export function isFilter(key: string): boolean {
  return /^(?:filter|lfs\.extension)\..*\.(?:clean|smudge|process)$/s.test(key);
}

/** For git's `-z --stdin`. */
export function nulEnded(paths: readonly string[]): string {
  return paths.map((path) => `${path}\0`).join('');
}

/** For git's `--stdin` and `--batch`. */
export function lineEnded(items: readonly string[]): string {
  return items.map((item) => `${item}\n`).join('');
}

const NEXT_STEPS: [symptom: RegExp, hint: string][] = [
  [/tell me who you are|auto-detect email/, 'Ask the user to set user.name and user.email in git.'],
  [/would be overwritten/, 'Nothing was changed. Commit those files first, or ask the user.'],
  [/no such ref: HEAD|no such path/, 'Only a file that has been committed has a history.'],
  [/index\.lock/, 'Another git process is at work. Try again shortly.'],
  [/unknown option .show-scope/, 'git 2.32 or later is needed.'],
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
