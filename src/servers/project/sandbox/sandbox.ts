import { mkdir, mkdtemp, realpath } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { messageOf, ToolError } from '../../../core/errors.ts';
import { commandEnvironment, findProgram, quote, trustedPath } from '../environment.ts';
import { Excerpt } from '../excerpt.ts';
import { type Launch, start } from '../process.ts';
import type { Project } from '../project.ts';
import { gitView } from './git-view.ts';
import { SandboxHelper, type WrapRequest } from './helper.ts';
import { type Reach, reachOf } from './reach.ts';
import { sandboxRules, WILDCARD } from './rules.ts';
import { setAside, survey } from './survey.ts';

/** What the git server adds to the rules for one run. */
interface Exceptions {
  /** git folders in which all but the config and the hooks may be written. */
  gitFolders: readonly string[];
  /** Protected files that the user has agreed to have changed. */
  approved: readonly string[];
  /** The user has agreed to a change that needs the real content of protected files. */
  needsSecrets?: boolean | undefined;
  readable: readonly string[];
}

interface Confined {
  launch: Launch;
  /** Call when the command has ended. Says which protected files it made, which have been set aside. */
  sweep(): Promise<string[]>;
}

interface Session {
  helper: SandboxHelper;
  shell: string;
  path: string;
  scratch: string;
  temp: string;
  reach: Reach;
}

const PROXY_VARIABLE = /^(?:https?|no)_proxy$/i;
/** The variable that carries the command, so that none of its text is among bubblewrap's options. */
const SCRIPT = 'MCPWRIGHT_SCRIPT';
const PROBE_MS = 30_000;

/** Runs the project's code under bubblewrap on Linux and Seatbelt on macOS. */
export class Sandbox {
  readonly #project: Project;
  /** Reading a long history outlasts a cancelled call, so that the next call finds it done. */
  readonly #lifetime = new AbortController();
  #session: Promise<Session | string> | undefined;
  #lacking: Promise<string | undefined> | undefined;

  constructor(project: Project) {
    this.#project = project;
  }

  /**
   * Why no sandbox can be had here, if so. Decided once: a command approved for the sandbox never runs
   * outside it.
   */
  lacking(): Promise<string | undefined> {
    this.#lacking ??= this.#open().then((session) => (typeof session === 'string' ? session : undefined));
    return this.#lacking;
  }

  async confine(
    command: string,
    exceptions: Exceptions = { gitFolders: [], approved: [], readable: [] },
  ): Promise<Confined> {
    const project = this.#project;
    const session = await this.#open();
    if (typeof session === 'string') throw cannotStart(session);
    // Only a folder that exists can be hidden, and a command must not be the one to make it.
    await mkdir(project.dataFolder, { recursive: true, mode: 0o700 }).catch(() => {});
    const { root } = project;
    const { gitFolders, approved } = exceptions;
    const before = await survey(project, session.reach.top, gitFolders);
    const git = await gitView(project, { ...session, ...exceptions, survey: before }, this.#lifetime.signal);
    const readable = [...session.reach.readable, session.scratch, ...exceptions.readable, ...git.readable];
    const layout = { ...session, ...exceptions, ...git, survey: before, readable };
    const { closed, ...rules } = await sandboxRules(project, layout);
    // A closed folder is an empty one in memory. Left writable, it would swallow what is moved into it.
    const mounts = [
      ...closed.flatMap((folder) => ['--remount-ro', folder]),
      ...git.swaps.flatMap((pair) => ['--ro-bind', ...pair]),
    ];
    const launch = await this.#launch(session, { command, ...rules }, git.env, mounts).catch((error) => {
      throw cannotStart(messageOf(error));
    });
    return {
      launch,
      sweep: async () => [
        ...git.notes,
        ...(await setAside(project, before, await survey(project, root, gitFolders), approved)),
      ],
    };
  }

  async close(): Promise<void> {
    this.#lifetime.abort();
    const session = await this.#session;
    if (typeof session === 'object') session.helper.close();
  }

  async #open(): Promise<Session | string> {
    const current = this.#session;
    const session = await current;
    const isStale = typeof session !== 'object' || !session.helper.isRunning;
    if (isStale && this.#session === current) this.#session = this.#begin().catch(messageOf);
    return this.#session as Promise<Session | string>;
  }

  async #begin(): Promise<Session | string> {
    const { root, settings } = this.#project;
    if (process.platform !== 'linux' && process.platform !== 'darwin') return 'there is none for this system';
    if (root.search(WILDCARD) >= 0) return "the workspace's path holds one of * ? [ ]";
    const path = await trustedPath(root);
    const shell = await findProgram('bash', path);
    if (!shell) return 'bash is not installed';
    if (process.platform === 'linux' && !(await findProgram('bwrap', path)))
      return 'bubblewrap is not installed';

    const { rgPath } = await import('@vscode/ripgrep');
    const reach = await reachOf(this.#project, path, this.#lifetime.signal);
    const scratch = await realpath(await mkdtemp(join(tmpdir(), 'mcpwright-')));
    const temp = join(scratch, 'tmp');
    await mkdir(temp);
    const filesystem = { denyRead: [], allowWrite: [], denyWrite: [] };
    const network = { allowedDomains: settings.allowDomains ?? [], deniedDomains: [] };
    const proxies = Object.entries(process.env).filter(([name]) => PROXY_VARIABLE.test(name));
    const helper = new SandboxHelper({ filesystem, network, ripgrep: { command: rgPath } }, scratch, {
      ...Object.fromEntries(proxies),
      PATH: path,
      HOME: homedir(),
      // On Linux commands must see the proxy's sockets. On macOS a longer path would not fit one.
      TMPDIR: process.platform === 'linux' ? scratch : dirname(scratch),
    });
    const session = { helper, shell, path, scratch, temp, reach };
    try {
      // Containers and some distributions forbid the namespaces that it needs, so only trying tells.
      const launch = await this.#launch(session, { command: 'true', filesystem, standIns: [] });
      const probe = start(launch, AbortSignal.timeout(PROBE_MS));
      const complaint = new Excerpt(probe.stderr);
      if ((await probe.ended) !== 0) throw new Error(complaint.text.trim() || 'it does not start');
      return session;
    } catch (error) {
      helper.close();
      throw error;
    }
  }

  async #launch(
    { helper, shell, path, temp }: Session,
    request: WrapRequest,
    variables: Record<string, string> = {},
    mounts: string[] = [],
  ): Promise<Launch> {
    // The project's own PATH takes effect only inside. Caches in the home folder cannot be written.
    const inner = {
      PATH: process.env.PATH ?? path,
      TMPDIR: temp,
      XDG_CACHE_HOME: join(temp, 'cache'),
      npm_config_cache: join(temp, 'cache', 'npm'),
      GOCACHE: join(temp, 'cache', 'go-build'),
      ...variables,
    };
    const exports = Object.entries(inner).map(([name, value]) => `${name}=${quote(value)}`);
    const wrapped = await helper.wrap({ ...request, command: `eval "$${SCRIPT}"` });
    const script = `unset ${SCRIPT}; export ${exports.join(' ')}; ${request.command}`;
    const env = { ...commandEnvironment(this.#project), PATH: path, [SCRIPT]: script };
    // A top-level bash reads ~/.bashrc when its input is a socket, as Node's pipes are: hence --norc and SHLVL.
    return {
      argv: [
        shell,
        '--norc',
        '-c',
        `exec ${process.platform === 'linux' ? withMounts(wrapped, mounts) : wrapped}`,
      ],
      cwd: this.#project.root,
      env: { ...env, SHLVL: '1' },
    };
  }
}

/** The library has no way to add options for bubblewrap. This one of its own follows all its mounts. */
function withMounts(wrapped: string, mounts: string[]): string {
  const at = wrapped.lastIndexOf(' --unshare-pid ');
  if (at < 0) throw new Error('its library wrote an unexpected command');
  return [wrapped.slice(0, at), ...mounts.map(quote), wrapped.slice(at)].join(' ');
}

function cannotStart(reason: string): ToolError {
  return new ToolError(`The sandbox could not be set up: ${reason}.`, {
    hint: 'Nothing was run. Tell the user.',
    code: 'no_sandbox',
  });
}
