import { isUtf8 } from 'node:buffer';
import { mkdir, mkdtemp, readFile, realpath, rename } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { messageOf, ToolError } from '../../core/errors.ts';
import { commandEnvironment, findProgram, quote, trustedPath } from './environment.ts';
import { Excerpt } from './excerpt.ts';
import { type Launch, start } from './process.ts';
import { isHidden, type Project } from './project.ts';
import { inside, statsOf } from './real-path.ts';
import { SandboxHelper, type WrapRequest } from './sandbox-helper.ts';
import {
  ancestors,
  GIT_CREDENTIAL,
  gitConfigs,
  layoutOnly,
  ownPackages,
  type Survey,
  secretsOutside,
  survey,
} from './sandbox-rules.ts';

/** What the git server adds to the rules for one run. */
export interface Exceptions {
  /** git folders in which all but the config and the hooks may be written. */
  gitFolders?: readonly string[];
  /** Protected files that the user has agreed to have changed. */
  approved?: readonly string[];
}

export interface Confined {
  launch: Launch;
  /** Call when the command has ended. Says which protected files it made, which have been set aside. */
  sweep(): Promise<string[]>;
}

interface Session {
  helper: SandboxHelper;
  shell: string;
  path: string;
  temp: string;
}

/** The library reads these in a path as a pattern. */
const WILDCARD = /[*?[\]]/g;
const LIBRARY_FOLDERS = ['/tmp/claude', '/private/tmp/claude'];
const PROXY_VARIABLE = /^(?:https?|no)_proxy$/i;
const PROBE_MS = 30_000;

/** Runs the project's code under bubblewrap on Linux and Seatbelt on macOS. */
export class Sandbox {
  readonly #project: Project;
  #session: Promise<Session | string> | undefined;

  constructor(project: Project) {
    this.#project = project;
  }

  /** Why no sandbox can be had here; `undefined` when one can. */
  async lacking(): Promise<string | undefined> {
    const session = await this.#open();
    return typeof session === 'string' ? session : undefined;
  }

  async confine(command: string, exceptions: Exceptions = {}): Promise<Confined> {
    const project = this.#project;
    const [session, before] = await Promise.all([this.#open(), survey(project)]);
    if (typeof session === 'string') throw cannotStart(session);
    // Only a folder that exists can be hidden, and a command must not be the one to make it.
    await mkdir(project.dataFolder, { recursive: true, mode: 0o700 }).catch(() => {});
    const rules = await this.#rules(session, before, exceptions);
    const launch = await this.#launch(session, { command, ...rules }).catch((error: unknown) => {
      throw cannotStart(messageOf(error));
    });
    return { launch, sweep: () => this.#sweep(before, exceptions) };
  }

  async close(): Promise<void> {
    const session = await this.#session;
    if (typeof session === 'object') session.helper.close();
  }

  async #open(): Promise<Session | string> {
    const current = this.#session;
    const session = await current;
    const isStale = session === undefined || (typeof session === 'object' && !session.helper.isRunning);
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
      TMPDIR: dirname(scratch),
    });
    const session = { helper, shell, path, temp };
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

  async #launch({ helper, shell, path, temp }: Session, request: WrapRequest): Promise<Launch> {
    // The project's own PATH takes effect only inside. Caches in the home folder cannot be written.
    const inner = {
      PATH: process.env.PATH ?? path,
      TMPDIR: temp,
      XDG_CACHE_HOME: join(temp, 'cache'),
      npm_config_cache: join(temp, 'cache', 'npm'),
      GOCACHE: join(temp, 'cache', 'go-build'),
    };
    const exports = Object.entries(inner).map(([name, value]) => `${name}=${quote(value)}`);
    const wrapped = await helper.wrap({
      ...request,
      command: `export ${exports.join(' ')}; ${request.command}`,
    });
    const env = { ...commandEnvironment(this.#project), PATH: path };
    // Without --norc, bash reads ~/.bashrc when its input is a socket, as Node's pipes are.
    return {
      argv: [shell, '--norc', '-c', `exec ${wrapped}`],
      cwd: this.#project.root,
      env: { ...env, SHLVL: '1' },
    };
  }

  async #rules(
    { temp }: Session,
    found: Survey,
    { gitFolders = [], approved = [] }: Exceptions,
  ): Promise<Omit<WrapRequest, 'command'>> {
    const { root } = this.#project;
    const paths = (...wanted: string[]): string[] =>
      [...found].flatMap(([path, kind]) => (wanted.includes(kind) && !approved.includes(path) ? path : []));
    const above = ancestors(root).map((folder) => join(folder, '.git'));
    const configs = (
      await Promise.all([...new Set([...paths('git'), ...above, ...gitFolders])].map(gitConfigs))
    ).flat();
    const hidden = [...paths('secret'), ...(await secretsOutside(this.#project))];
    const standIns: WrapRequest['standIns'] = [];
    for (const path of configs) {
      const content = await readFile(path);
      const canStandIn = process.platform === 'linux' && isUtf8(content);
      if (canStandIn) standIns.push({ path, content: layoutOnly(String(content)) });
      else if (GIT_CREDENTIAL.test(String(content))) hidden.push(path);
    }
    const readOnly = [
      ...paths('secret', 'policy', 'loaded', 'git').filter((path) => !gitFolders.includes(path)),
      ...gitFolders.flatMap((folder) => ['hooks', 'modules'].map((name) => join(folder, name))),
      ...configs,
      ...(await ownPackages(root)),
      this.#project.dataFolder,
      ...LIBRARY_FOLDERS,
      ...['.npm/_logs', '.claude/debug'].map((folder) => join(homedir(), folder)),
    ];
    // A rule for a path that is not there would put a placeholder in the project.
    const present = await Promise.all(
      readOnly.map(async (path) => ((await statsOf(path).catch(() => {})) ? path : [])),
    );
    const denyWrite = present.flat();
    // Only a rule against reading can be given as a pattern, and it stops writing too.
    const denyRead = [...hidden, ...denyWrite.filter((path) => path.search(WILDCARD) >= 0)];
    return {
      filesystem: {
        allowWrite: [root, temp, ...gitFolders],
        denyWrite,
        denyRead: denyRead.map((path) => path.replace(WILDCARD, '?')),
      },
      standIns,
    };
  }

  /** Linux cannot forbid a name that does not exist yet, so such files are renamed once the command ends. */
  async #sweep(before: Survey, { gitFolders = [], approved = [] }: Exceptions): Promise<string[]> {
    const { root, host } = this.#project;
    const loadsDotenv = [root, ...(host.configFiles ?? []).map(dirname)];
    const made = [...(await survey(this.#project))]
      .filter(([path]) => !before.has(path) && !approved.includes(path))
      .filter(
        ([path, kind]) =>
          !isHidden(kind) || (/^\.env/i.test(basename(path)) && loadsDotenv.includes(dirname(path))),
      )
      .map(([path]) => path);
    // In a main git folder, this file would make git take its config from elsewhere.
    for (const folder of gitFolders.filter((each) => basename(dirname(each)) !== 'worktrees')) {
      if (await statsOf(join(folder, 'commondir'))) made.push(join(folder, 'commondir'));
    }
    return Promise.all(
      made.map(async (path) => {
        const aside = `${path}.blocked-${Date.now().toString(36)}`;
        await rename(path, aside);
        return `${inside(root, path) ?? basename(path)} is protected and appeared while the command ran, so it was renamed to ${basename(aside)}. The user can rename it back.`;
      }),
    );
  }
}

function cannotStart(reason: string): ToolError {
  return new ToolError(`The sandbox could not be set up: ${reason}.`, {
    hint: 'Nothing was run. Tell the user.',
    code: 'no_sandbox',
  });
}
