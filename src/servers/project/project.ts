import type { Stats } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, parse, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ToolError } from '../../core/errors.ts';
import { ownFiles } from '../../store/own-files.ts';
import { fold, type Kind, type Protection, pathMatcher, protectionByName } from './protection.ts';
import { entryPathOf, inside, isWindowsAlias, kindOf, realPathOf, statsOf } from './real-path.ts';
import type { ProjectSettings, Surroundings } from './settings.ts';
import type { Site } from './site.ts';

/** A path that has passed the check. */
export interface Place {
  /** Absolute, with links resolved. */
  real: string;
  /** Relative to the root, with forward slashes; `.` for the root. */
  path: string;
  stats: Stats | undefined;
  protection: Protection | undefined;
}

/** Judges a path relative to the root. */
export type Rules = (path: string, kind?: Kind) => Protection | undefined;

/**
 * `read` and `write` follow a link at the end of the path; `name` and `replace` do the same to the link
 * itself.
 */
type Access = 'read' | 'write' | 'name' | 'replace';

const MAX_PATH_LENGTH = 4096;
/** The node_modules folder that mcpwright is installed in, folded. */
const OWN_PACKAGES = /^.*?\/node_modules\//.exec(
  fold(fileURLToPath(import.meta.url).replaceAll('\\', '/')),
)?.[0];
const REASONS: Record<Exclude<Protection, 'loaded'>, [what: string, hint: string]> = {
  secret: ['it may hold secrets', 'It is neither read nor written. Ask the user for what you need.'],
  git: ["it is git's own data", 'Use the git tools.'],
  policy: ['it decides what runs later', 'It can be read. Ask the user to make the change.'],
};

export function isHidden(protection: Protection | undefined): boolean {
  return protection === 'secret' || protection === 'git';
}

export function assertAllowed(path: string, protection: Protection | undefined, access: Access): void {
  const isRead = access === 'read' || access === 'name';
  if (!protection || protection === 'loaded' || (protection === 'policy' && isRead)) return;
  const [what, hint] = REASONS[protection];
  throw new ToolError(`${path} is protected: ${what}.`, { hint, code: 'protected' });
}

/** The project folder, and the one path check that every tool, resource and prompt goes through. */
export class Project {
  readonly root: string;
  readonly settings: ProjectSettings;
  readonly host: Surroundings;
  readonly dataFolder: string;
  readonly site: Site;
  readonly #byName: ReturnType<typeof protectionByName>;

  constructor(site: Site) {
    this.root = site.root;
    this.settings = site.settings;
    this.host = site.host;
    this.dataFolder = site.dataFolder;
    this.site = site;
    this.#byName = protectionByName(site.settings.unprotect);
  }

  /** Made anew for each call, because links on the way to the named files may have changed. */
  async rules(): Promise<Rules> {
    const top = `${fold(this.root.replaceAll('\\', '/')).replace(/\/$/, '')}/`;
    const spellings = async (paths: readonly string[] = []): Promise<string[]> => {
      const both = paths.flatMap((path) =>
        [realPathOf(path), entryPathOf(path)].map((to) => to.catch(() => path)),
      );
      return (await Promise.all(both)).map((path) => `${fold(path.replaceAll('\\', '/'))}/`);
    };
    const [data, configs, modules] = await Promise.all([
      spellings([this.dataFolder, ...ownFiles]),
      spellings(this.host.configFiles),
      spellings(this.host.moduleFiles),
    ]);
    const isAdded = pathMatcher(this.site.protect);
    return (path, kind = 'file') => {
      const folded = fold(path);
      const whole = folded === '' ? top : `${top}${folded}/`;
      if (data.some((folder) => whole.startsWith(folder))) return 'secret';
      const named = this.#byName(folded, kind);
      if (named !== 'git' && isAdded(folded)) return 'secret';
      if (named) return named;
      if (configs.includes(whole)) return 'policy';
      // Packages that this process runs from, such as ripgrep, are loaded code as well.
      const isOurs =
        OWN_PACKAGES !== undefined && !top.startsWith(OWN_PACKAGES) && whole.startsWith(OWN_PACKAGES);
      return isOurs || modules.includes(whole) ? 'loaded' : undefined;
    };
  }

  /**
   * Refuses a path that leaves the root or is protected from this access, by its name or by where it
   * leads.
   */
  async check(given: string, access: Access): Promise<Place> {
    const typed = this.#absolute(given);
    const follows = access === 'read' || access === 'write';
    const real = await (follows ? realPathOf : entryPathOf)(typed);
    const path = inside(this.root, real);
    if (path === undefined) throw outside(given);
    const [stats, rules] = await Promise.all([statsOf(real), this.rules()]);
    const kind = kindOf(stats);
    // A Windows short name, such as ENV~1, stands for the long one.
    const long = stats && kind !== 'link' && !follows ? await realPathOf(real) : real;
    const verdicts = [typed, real, long].map((name) => rules(inside(this.root, name) ?? path, kind));
    for (const verdict of verdicts) assertAllowed(given, verdict, access);
    return { real, path: path || '.', stats, protection: verdicts.find(Boolean) };
  }

  #absolute(given: string): string {
    const invalid = (problem: string): ToolError =>
      new ToolError(`The path ${problem}.`, {
        hint: 'Give a path such as src/main.py.',
        code: 'invalid_path',
      });
    if (given.length > MAX_PATH_LENGTH) throw invalid(`is longer than ${MAX_PATH_LENGTH} characters`);
    if (given.includes('\0')) throw invalid('holds a NUL character');
    const path = given.replaceAll('\\', '/');
    if (process.platform !== 'win32' && /^[a-z]:\//i.test(path)) throw outside(given);
    const typed = /^~(?:\/|$)/.test(path) ? join(homedir(), path.slice(1)) : resolve(this.root, path);
    // An absolute path may reach the root through a link, as /tmp does on macOS. Merely looking at
    // another Windows share would send it the user's credentials.
    const mayLeadIn = isAbsolute(path) && fold(parse(typed).root) === fold(parse(this.root).root);
    const way = inside(this.root, typed);
    if (way === undefined && !mayLeadIn) throw outside(given);
    if (process.platform === 'win32' && isWindowsAlias(inside(parse(typed).root, typed) ?? '')) {
      throw invalid('is not a plain file name on Windows');
    }
    return typed;
  }
}

function outside(given: string): ToolError {
  return new ToolError(`${given} is outside the workspace, or leads out of it through a link.`, {
    hint: 'Give a path relative to the workspace root, such as src/main.py.',
    code: 'outside_workspace',
  });
}
