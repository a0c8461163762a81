import { readdir, realpath } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Repository } from '../../git/repository.ts';
import { findProgram, TOOLCHAIN_VARIABLES } from '../environment.ts';
import type { Project } from '../project.ts';
import { ancestors, holds, realPathOf, statsOf } from '../real-path.ts';
import { configuredPath } from '../settings.ts';
import { LIBRARY } from './helper.ts';

/** What commands may read outside the root. Found before the first one runs, so that none can widen it. */
export interface Reach {
  /** The root, or the work tree that it is a part of. */
  top: string;
  /** The git folders of the repository that the root is in. */
  repository: string[];
  readable: string[];
}

const words = (text: string): string[] => text.split(/\s+/);

export const OWN_PACKAGE = dirname(fileURLToPath(import.meta.url)).replace(
  /^(.*)\/(?:dist|src)(?:\/.*)?$/,
  '$1',
);
/** Every other folder at the top of the file system is taken to hold people's data. */
const SYSTEM_FOLDER =
  /^(?:s?bin|lib\w*|usr|etc|opt|var|run|dev|proc|sys|nix|gnu|snap|System|Library|Applications|private)$/;
const DATA_FOLDERS =
  words(`/tmp /var/tmp /var/www /var/home /var/root /var/roothome /var/mail /var/spool /var/log
  /var/backups /var/lib/docker /run/user /run/media /run/secrets /run/credentials /etc/ssl/private /etc/letsencrypt`);
/** These hold programs, but where one holds the root, it holds other projects too. */
const SHARED_FOLDERS = ['/opt', '/usr/src', '/usr/local/src'];
/** Where toolchains and the packages that they share are installed, from the home folder. */
const TOOLCHAINS =
  words(`.nvm .volta .fnm .nodenv .bun .deno .yarn/berry/cache .asdf .tool-versions .pyenv .virtualenvs
  .conda/envs miniconda3 anaconda3 miniforge3 micromamba .pixi .rbenv .rvm .gem .cargo .rustup .sdkman/candidates .jdks
  .m2/repository .m2/wrapper .gradle/caches .gradle/wrapper .gradle/jdks .dotnet .nuget/packages .pub-cache .ghcup .opam
  .local/bin .local/lib .local/pipx .local/share/pipx .local/share/uv/python .local/share/uv/tools .local/share/pnpm
  .local/share/fnm .local/share/mise .local/share/gem .local/share/virtualenvs .local/share/pypoetry .config/go
  .cache/pypoetry/virtualenvs Library/pnpm Library/Python Library/Java Library/Android/sdk Library/Developer/Toolchains
  Library/Caches/pypoetry/virtualenvs Library/Caches/ms-playwright Library/Caches/node`);
/** Often links into a toolchain that is not on the PATH itself. */
const LINKED_PROGRAMS = ['bash', 'git', 'socat', 'python3', 'java', 'go'];

export async function reachOf(project: Project, path: string, signal: AbortSignal): Promise<Reach> {
  const { root, settings, host } = project;
  const home = await realPathOf(homedir());
  const repository = await Repository.open(project, signal).catch(() => undefined);
  // Some people keep their whole home folder in git.
  const top = repository && !holds(repository.top, home) ? repository.top : root;
  const programs = await Promise.all(LINKED_PROGRAMS.map((name) => findProgram(name, path)));
  const programFolders = [
    ...path.split(delimiter),
    ...(await realPaths([process.execPath, ...programs.filter((file) => file !== undefined)])).map(dirname),
  ];
  const named = words(TOOLCHAIN_VARIABLES).flatMap((name) => process.env[name]?.split(delimiter) ?? []);
  const goFolders = (process.env.GOPATH ?? join(home, 'go')).split(delimiter);
  const toolchains = [
    ...TOOLCHAINS.map((folder) => join(home, folder)),
    ...named,
    ...goFolders.map((folder) => join(folder, 'pkg')),
    ...(await Promise.all(programFolders.map(installation))),
    ...ancestors(root).map((folder) => join(folder, 'node_modules')),
    '/opt/homebrew',
    // Apple's git and compilers look themselves up in this.
    join(tmpdir(), 'xcrun_db'),
    OWN_PACKAGE,
    /^.*?\/node_modules(?=\/)/.exec(LIBRARY)?.[0] ?? LIBRARY,
  ].filter((folder) => isAbsolute(folder) && !holds(root, folder));
  const found = [...toolchains, ...(await realPaths(toolchains))].filter(
    (folder) => ![home, root, tmpdir()].some((kept) => holds(folder, kept)),
  );
  const allowed = (settings.allowRead ?? []).map((folder) => configuredPath(folder, host.folder));
  const gitFolders = top === repository?.top ? repository.gitFolders : [];
  const readable = [top, ...gitFolders, ...found, ...allowed, ...(await realPaths(allowed))];
  return { top, repository: gitFolders, readable: [...new Set(readable)] };
}

/** All that belongs to the programs in a folder: with `bin` comes the `lib` beside it, unless in a project. */
async function installation(programs: string): Promise<string> {
  const prefix = dirname(programs);
  if (basename(prefix) === 'node_modules') return prefix;
  if (basename(programs) !== 'bin' || basename(prefix) === '.local' || prefix === homedir()) return programs;
  const [lib, git] = await Promise.all(
    ['lib', '.git'].map((name) => statsOf(join(prefix, name)).catch(() => {})),
  );
  return lib && !git ? prefix : programs;
}

/** The outermost folders in which a command sees nothing but the root and what is `readable`. */
export async function closedFolders(root: string, readable: readonly string[]): Promise<string[]> {
  const tops = (await readdir('/', { withFileTypes: true }))
    .filter((entry) => entry.isDirectory() && !SYSTEM_FOLDER.test(entry.name))
    .map(({ name }) => `/${name}`);
  const shared = SHARED_FOLDERS.filter((folder) => holds(folder, root));
  const all = new Set(await realPaths([...tops, ...DATA_FOLDERS, ...shared, homedir(), tmpdir()]));
  const closed = [...all].filter(
    (folder) =>
      folder !== '/' && !folder.startsWith('/dev/') && !holds(root, folder) && !readable.includes(folder),
  );
  return closed.filter((folder) => !closed.some((other) => other !== folder && holds(other, folder)));
}

/** Of those that exist. */
async function realPaths(paths: readonly string[]): Promise<string[]> {
  return (await Promise.all(paths.map((path) => realpath(path).catch(() => [])))).flat();
}
