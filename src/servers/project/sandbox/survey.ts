import { existsSync } from 'node:fs';
import { chmod, readFile, readlink, rename, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { ToolError } from '../../../core/errors.ts';
import type { Project } from '../project.ts';
import { fold, type Protection } from '../protection.ts';
import { entryPathOf, ifMissing, inside } from '../real-path.ts';
import { walk } from '../walk.ts';
import { gitHazards, isUsualRepository } from './git-folder.ts';

/** Everything protected that is in the project at one moment, by absolute path. */
export interface Survey {
  found: Map<string, Protection>;
  /** Where those that are links lead. */
  links: Map<string, string>;
  /** In the git folders that a command may write. */
  hazards: string[];
}

/** Installed packages are public, and full of certificates and test keys that they need. */
const PACKAGES = /(?:^|\/)(?:node_modules|site-packages)$/;
const MAX_ENTRIES = 2_000_000;
const MAX_NAMED = 20;

/** `top` is the root, or the work tree around it. */
export async function survey(project: Project, top: string, gitFolders: readonly string[]): Promise<Survey> {
  const rules = await project.rules();
  const prefix = top === project.root ? '' : `${inside(top, project.root)}/`;
  const [found, links] = [new Map<string, Protection>(), new Map<string, string>()];
  let count = 0;
  const visit: Parameters<typeof walk>[1] = (path, kind) => {
    if (++count > MAX_ENTRIES) {
      throw new ToolError(`The workspace has over ${MAX_ENTRIES} entries, too many to check for secrets.`, {
        hint: 'Ask the user to name a smaller root.',
      });
    }
    if (kind === 'folder' && PACKAGES.test(path)) return false;
    if (kind === 'folder' && basename(path) === 'objects' && isBareRepository(dirname(join(top, path)))) {
      found.set(dirname(join(top, path)), 'git');
      return false;
    }
    const protection = rules(path.startsWith(prefix) ? path.slice(prefix.length) : path, kind);
    if (protection) found.set(join(top, path), protection);
    if (protection && kind === 'link') links.set(join(top, path), '');
    return !protection;
  };
  // A command could make an unreadable folder readable again.
  await walk(top, visit, (path) => void found.set(join(top, path), 'secret'));
  for (const path of links.keys()) links.set(path, await readlink(path).catch(() => ''));
  return { found, links, hazards: (await Promise.all(gitFolders.map(gitHazards))).flat() };
}

function isBareRepository(folder: string): boolean {
  return ['HEAD', 'config', 'objects/pack'].every((name) => existsSync(join(folder, name)));
}

export function having({ found }: Survey, wanted: Protection): string[] {
  return [...found.keys()].filter((path) => found.get(path) === wanted);
}

/**
 * Linux can guard neither a name that does not exist yet nor a link itself. So what a command has put in such
 * a place is renamed once it ends, and the notes say so.
 */
export async function setAside(
  project: Project,
  before: Survey,
  after: Survey,
  approved: readonly string[],
): Promise<string[]> {
  const made = after.hazards.filter((path) => !before.hazards.includes(path));
  for (const [path, protection] of after.found) {
    const isAsBefore = before.found.has(path) && before.links.get(path) === after.links.get(path);
    if (isAsBefore || approved.includes(path)) continue;
    // A new secret is likely the user's own or a test's, and harms nobody unless a server starts with it.
    if (protection === 'secret' && !(await setsUpServers(path, project, after))) continue;
    if (protection === 'git' && (await isUsualRepository(path).catch(() => false))) continue;
    made.push(path);
  }
  if (made.length === 0) return [];
  const ending = `.blocked-${Date.now().toString(36)}`;
  for (const path of made) {
    const move = (): Promise<void> => rename(path, path + ending).catch(ifMissing);
    await move().catch(() => chmod(dirname(path), 0o755).then(move));
  }
  const names = made.slice(0, MAX_NAMED).map((path) => inside(project.root, path) ?? basename(path));
  const more = made.length > MAX_NAMED ? ` and ${made.length - MAX_NAMED} more` : '';
  return [
    `These are protected and appeared while the command ran, so ${ending} was added to their names: ${names.join(', ')}${more}. The user can rename them back.`,
  ];
}

/** Whether the running config, or an MCP config in the project, loads this file into a server's environment. */
async function setsUpServers(path: string, { host }: Project, { found }: Survey): Promise<boolean> {
  const loaded = await Promise.all(
    (host.configFiles ?? []).map((file) => entryPathOf(file).catch(() => file)),
  );
  if (loaded.map(fold).includes(fold(path))) return true;
  const name = fold(basename(path));
  for (const [config, protection] of found) {
    if (protection !== 'policy' || !/mcp/i.test(basename(config))) continue;
    if (name === '.env' && dirname(config) === dirname(path) && /^mcpwright/i.test(basename(config)))
      return true;
    const isFile = (await stat(config).catch(() => undefined))?.isFile();
    if (isFile && fold(await readFile(config, 'utf8').catch(() => '')).includes(`${name}"`)) return true;
  }
  return false;
}
