import { isUtf8 } from 'node:buffer';
import { readdir, readFile, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { ownFiles } from '../../../store/own-files.ts';
import type { Project } from '../project.ts';
import { fold, protectionByName } from '../protection.ts';
import { ancestors, holds, ifMissing, inside, realPathOf, statsOf } from '../real-path.ts';
import { GIT_CREDENTIAL, layoutOnly } from './git-folder.ts';
import type { WrapRequest } from './helper.ts';
import { closedFolders, OWN_PACKAGE } from './reach.ts';
import { having, type Survey } from './survey.ts';

/** Where programs keep logins, besides the names that are secret anywhere. The home folder may be the root. */
const HOME_CREDENTIALS = `.docker .password-store .terraform.d .oci .aliyun .tccli .ossutilconfig .s3cfg .boto
  .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties
  .yarnrc.yml .composer/auth.json .cache/huggingface/token .huggingface .mcp-auth .pki .mozilla .thunderbird
  .claude .claude.json .codex .cursor .gemini .codeium .local/share/keyrings
  .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .bash_history .zsh_history .psql_history .mysql_history
  .python_history .node_repl_history Library/Keychains Library/Cookies Library/Safari Library/Mail Library/Messages`;
/** Folders of every program's settings and logins, of which only these parts stay readable. */
const SETTINGS_FOLDERS = ['.config', 'Library/Application Support'];
const TOOL_SETTINGS = /^(?:git|go|nvm|fnm|mise|uv|pypoetry|virtualenv|fontconfig|matplotlib|jetbrains)$/i;
/** The library would let every command write to these. */
const LIBRARY_FOLDERS = ['/tmp/claude', '/private/tmp/claude', '~/.npm/_logs', '~/.claude/debug'];
/** The library reads these in a path as a pattern. */
export const WILDCARD = /[*?[\]]/g;

/** What is known of the places around one command. */
interface Layout {
  survey: Survey;
  /** The config files of the repositories in sight. */
  configs: readonly string[];
  /** What may be read although it is in a closed folder. */
  readable: readonly string[];
  /** Besides the root. In git folders, the config and the hooks stay read-only. */
  temp: string;
  gitFolders: readonly string[];
  /** git's copies of protected files. */
  hiddenObjects: readonly string[];
  approved: readonly string[];
}

/** What one command may read and write, and the folders that it sees as empty. */
export async function sandboxRules(
  project: Project,
  { survey, configs, readable, temp, gitFolders, hiddenObjects, approved }: Layout,
): Promise<Omit<WrapRequest, 'command'> & { closed: string[] }> {
  const { root, host } = project;
  const hidden = [
    ...having(survey, 'secret'),
    ...hiddenObjects,
    ...(await secretsOutside(project, readable)),
  ];
  const standIns: WrapRequest['standIns'] = [];
  for (const path of configs) {
    const content = await readFile(path);
    hidden.push(join(dirname(path), 'git-crypt'));
    if (process.platform === 'linux' && isUtf8(content))
      standIns.push({ path, content: layoutOnly(String(content)) });
    else if (GIT_CREDENTIAL.test(String(content))) hidden.push(path);
  }

  const readOnly = new Set([
    ...survey.found.keys(),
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
  const allowWrite = [root, temp, ...gitFolders];
  const closed = await closedFolders(root, readable);
  const allowRead = [...readable, ...allowWrite].filter(
    (path) => path.search(WILDCARD) < 0 && closed.some((folder) => holds(folder, path)),
  );
  // On Linux a readable folder is mounted over a writable one in it. Denying that has it mounted again.
  const covered = allowWrite.filter(
    (path) =>
      process.platform === 'linux' &&
      allowRead.some((folder) => inside(folder, path)) &&
      !allowWrite.some((folder) => inside(folder, path)),
  );
  // Only a rule against reading can be given as a pattern, and it stops writing too.
  const denyRead = [
    ...closed,
    ...covered,
    ...hidden,
    ...denyWrite.filter((path) => path.search(WILDCARD) >= 0),
  ]
    .filter((path) => !approved.includes(path))
    .map((path) => path.replace(WILDCARD, '?'));
  return { filesystem: { allowWrite, denyWrite, allowRead, denyRead }, standIns, closed };
}

/** The user's credentials, our data, and the secrets at the top of the other folders that may be in sight. */
async function secretsOutside(project: Project, readable: readonly string[]): Promise<string[]> {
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
    ...readable,
  ]);
  const found = await Promise.all([
    ...[...near]
      .filter((folder) => !holds(project.root, folder))
      .map((folder) =>
        listed(folder, (name, isFolder) => byName(fold(name), isFolder ? 'folder' : 'file') === 'secret'),
      ),
    ...SETTINGS_FOLDERS.map((folder) => listed(join(home, folder), (name) => !TOOL_SETTINGS.test(name))),
  ]);
  const known = [...HOME_CREDENTIALS.split(/\s+/), '.config/git/credentials'].map((path) => join(home, path));
  const needed = [project.root, ...readable];
  const credentials = [...known, ...found.flat()].filter((path) =>
    needed.every((each) => !holds(path, each)),
  );
  return [project.dataFolder, ...ownFiles, ...credentials];
}

/**
 * mcpwright's own code and the packages it needs, where the project has them: they run outside the
 * sandbox.
 */
async function ownPackages(root: string): Promise<string[]> {
  if (!inside(root, OWN_PACKAGE)?.includes('node_modules/')) return [];
  const folders = new Set([OWN_PACKAGE]);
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
