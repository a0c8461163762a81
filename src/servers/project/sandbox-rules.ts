import { isUtf8 } from 'node:buffer';
import { readdir, readFile, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ownFiles } from '../../store/own-files.ts';
import { GIT_CREDENTIAL, gitConfigs, layoutOnly } from './git-folder.ts';
import type { Project } from './project.ts';
import { fold, type Protection, protectionByName } from './protection.ts';
import { ifMissing, inside, realPathOf, statsOf } from './real-path.ts';
import type { WrapRequest } from './sandbox-helper.ts';
import type { Survey } from './sandbox-survey.ts';

const OWN_FOLDER = dirname(fileURLToPath(import.meta.url));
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
/** Each secret that is hidden takes a mount. */
const MAX_NEIGHBOURS = 200;
/** The library would let every command write to these. */
const LIBRARY_FOLDERS = ['/tmp/claude', '/private/tmp/claude', '~/.npm/_logs', '~/.claude/debug'];
/** The library reads these in a path as a pattern. */
export const WILDCARD = /[*?[\]]/g;

/** What the git server adds to the rules for one run. */
export interface Exceptions {
  /** git folders in which all but the config and the hooks may be written. */
  gitFolders: readonly string[];
  /** Protected files that the user has agreed to have changed. */
  approved: readonly string[];
}

/** What one command may read and write. */
export async function sandboxRules(
  project: Project,
  { found }: Survey,
  temp: string,
  { gitFolders, approved }: Exceptions,
): Promise<Omit<WrapRequest, 'command'>> {
  const { root, host } = project;
  const having = (wanted: Protection): string[] =>
    [...found.keys()].filter((path) => found.get(path) === wanted);
  const repositories = new Set([
    ...having('git'),
    ...ancestors(root).map((folder) => join(folder, '.git')),
    ...gitFolders,
  ]);
  const configs = (await Promise.all([...repositories].map(gitConfigs))).flat();
  const hidden = [...having('secret'), ...(await secretsOutside(project))];
  const standIns: WrapRequest['standIns'] = [];
  for (const path of configs) {
    const content = await readFile(path);
    if (process.platform === 'linux' && isUtf8(content))
      standIns.push({ path, content: layoutOnly(String(content)) });
    else if (GIT_CREDENTIAL.test(String(content))) hidden.push(path);
  }

  const readOnly = new Set([
    ...found.keys(),
    ...configs,
    ...gitFolders.flatMap((folder) => ['hooks', 'modules', 'commondir'].map((name) => join(folder, name))),
    ...(host.moduleFiles ?? []),
    ...(await ownPackages(root)),
    project.dataFolder,
    ...ownFiles,
    ...LIBRARY_FOLDERS.map((folder) => folder.replace(/^~/, homedir)),
  ]);
  const denyWrite: string[] = [];
  for (const path of readOnly) {
    if (gitFolders.includes(path) || approved.includes(path)) continue;
    // A rule for a path that is not there would put a placeholder in the project.
    if (await stat(path).catch(() => false)) denyWrite.push(path);
  }
  // Only a rule against reading can be given as a pattern, and it stops writing too.
  const denyRead = [...hidden, ...denyWrite.filter((path) => path.search(WILDCARD) >= 0)]
    .filter((path) => !approved.includes(path))
    .map((path) => path.replace(WILDCARD, '?'));
  return { filesystem: { allowWrite: [root, temp, ...gitFolders], denyWrite, denyRead }, standIns };
}

/** The user's credentials, our data, and the secrets beside the config and in the folders around the root. */
async function secretsOutside(project: Project): Promise<string[]> {
  const home = homedir();
  const byName = protectionByName();
  const listed = async (folder: string, isSecret: (name: string, isFolder: boolean) => boolean) =>
    (await readdir(folder, { withFileTypes: true }).catch(() => []))
      .filter((entry) => isSecret(entry.name, entry.isDirectory()))
      .map((entry) => join(folder, entry.name));
  const near = new Set([
    home,
    ...ancestors(project.root),
    ...(project.host.configFiles ?? []).map(dirname),
    ...(await neighbours(project.root, home)),
  ]);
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
    needed.every((each) => inside(path, each) === undefined),
  );
  return [project.dataFolder, ...ownFiles, ...credentials];
}

/** The user's other projects. Not the home folder's own children: on macOS, a look at those prompts the user. */
async function neighbours(root: string, home: string): Promise<string[]> {
  const parent = dirname(root);
  if (!inside(await realPathOf(home), parent)) return [];
  const entries = await readdir(parent, { withFileTypes: true }).catch(() => []);
  return entries
    .filter((entry) => entry.isDirectory())
    .slice(0, MAX_NEIGHBOURS)
    .map(({ name }) => join(parent, name));
}

function ancestors(path: string): string[] {
  return path === dirname(path) ? [] : [dirname(path), ...ancestors(dirname(path))];
}

/**
 * mcpwright's own code and the packages it needs, where the project has them: they run outside the
 * sandbox.
 */
async function ownPackages(root: string): Promise<string[]> {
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
