import { readdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Project } from './project.ts';
import { fold, type Protection, protectionByName } from './protection.ts';
import { ifMissing, inside, realPathOf, statsOf } from './real-path.ts';
import { walk } from './walk.ts';

/** Where programs keep logins, besides the names that are secret anywhere. */
const HOME_CREDENTIALS = `.docker .password-store .terraform.d .oci .aliyun .tccli .ossutilconfig .s3cfg .boto
  .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties
  .yarnrc.yml .composer/auth.json .cache/huggingface/token .huggingface .mcp-auth .pki .mozilla .thunderbird
  .claude .claude.json .codex .cursor .gemini .codeium .local/share/keyrings
  .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .bash_history .zsh_history .psql_history .mysql_history
  .python_history .node_repl_history Library/Keychains Library/Cookies Library/Safari Library/Mail Library/Messages`;
/** Folders of every program's settings and logins, of which only these parts stay readable. */
const SETTINGS_FOLDERS = ['.config', 'Library/Application Support'];
const TOOL_SETTINGS = /^(?:git|go|nvm|fnm|mise|uv|pypoetry|virtualenv|fontconfig|matplotlib|jetbrains)$/i;
/** Installed packages are public, and full of certificates and test keys that they need. */
const PACKAGES = /(?:^|\/)(?:node_modules|site-packages)$/;

export type Survey = Map<string, Protection>;

/** Everything protected that is in the project now, by absolute path. */
export async function survey(project: Project): Promise<Survey> {
  const rules = await project.rules();
  const found: Survey = new Map();
  const visit: Parameters<typeof walk>[1] = (path, kind) => {
    if (kind === 'folder' && PACKAGES.test(path)) return false;
    const protection = rules(path, kind);
    if (protection) found.set(join(project.root, path), protection);
    return !protection;
  };
  // A command could make an unreadable folder readable again.
  await walk(project.root, visit, (path) => void found.set(join(project.root, path), 'secret'));
  return found;
}

/** The user's credentials, our data, and the secrets beside the config and in the folders above the root. */
export async function secretsOutside(project: Project): Promise<string[]> {
  const home = homedir();
  const byName = protectionByName();
  const listed = async (folder: string, isSecret: (name: string, isFolder: boolean) => boolean) =>
    (await readdir(folder, { withFileTypes: true }).catch(() => []))
      .filter((entry) => isSecret(entry.name, entry.isDirectory()))
      .map((entry) => join(folder, entry.name));
  const near = new Set([home, ...ancestors(project.root), ...(project.host.configFiles ?? []).map(dirname)]);
  const found = await Promise.all([
    ...[...near]
      .filter((folder) => inside(project.root, folder) === undefined)
      .map((folder) =>
        listed(folder, (name, isFolder) => byName(fold(name), isFolder ? 'folder' : 'file') === 'secret'),
      ),
    ...SETTINGS_FOLDERS.map((folder) => listed(join(home, folder), (name) => !TOOL_SETTINGS.test(name))),
  ]);
  const known = [...HOME_CREDENTIALS.split(/\s+/), '.config/git/credentials'].map((path) => join(home, path));
  const needed = [project.root, process.execPath, OWN_FOLDER];
  const credentials = [...known, ...found.flat()].filter((path) =>
    needed.every((n) => inside(path, n) === undefined),
  );
  return [project.dataFolder, ...credentials];
}

export function ancestors(path: string): string[] {
  return path === dirname(path) ? [] : [dirname(path), ...ancestors(dirname(path))];
}

const OWN_FOLDER = dirname(fileURLToPath(import.meta.url));

/** mcpwright's own code and the packages it needs, where the project has them: they run outside the sandbox. */
export async function ownPackages(root: string): Promise<string[]> {
  if (!inside(root, OWN_FOLDER)?.includes('node_modules/')) return [];
  const folders = new Set([dirname(OWN_FOLDER)]);
  for (const folder of folders) {
    const manifest = JSON.parse(
      (await readFile(join(folder, 'package.json'), 'utf8').catch(ifMissing)) ?? '{}',
    );
    for (const name of Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies })) {
      for (const place of [folder, ...ancestors(folder)].map((above) => join(above, 'node_modules', name))) {
        if (!(await statsOf(place))) continue;
        folders.add(await realPathOf(place));
        break;
      }
    }
  }
  return [...folders];
}

/** The config files in a git folder: its own, its linked work trees' and its submodules'. */
export async function gitConfigs(gitFolder: string): Promise<string[]> {
  const found: string[] = [];
  await walk(gitFolder, (path, kind) => {
    if (kind === 'file' && /(?:^|\/)config(?:\.worktree)?$/.test(path)) found.push(join(gitFolder, path));
    return /^(?:modules|worktrees)(?:\/|$)/.test(path) && !/\/(?:objects|refs|logs|hooks|lfs)$/.test(path);
  });
  return found;
}

export const GIT_CREDENTIAL = /:\/\/[^\s/]*@|extraheader|credential|token|passw|smtppass|secret|api-?key/i;
const GIT_LAYOUT =
  /^\s*(?:\[(?:core|extensions)\]|(?:repositoryformatversion|bare|worktree|worktreeconfig|filemode|symlinks|ignorecase|precomposeunicode|autocrlf|eol|sparsecheckout|sparsecheckoutcone|objectformat|refstorage)\s*=[^#;]*)\s*$/i;

/** git cannot start without its config, so commands get one that has only the layout of the repository. */
export function layoutOnly(config: string): string {
  const lines = config.split('\n').filter((line) => GIT_LAYOUT.test(line));
  return ['[core]', ...lines, ''].join('\n');
}
