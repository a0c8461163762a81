import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { basename, delimiter, dirname, join, relative, resolve } from 'node:path';
import which from 'which';
import { digest } from '../core/json.ts';
import { ownScript } from '../core/own-package.ts';
import { dataFolder } from '../core/paths.ts';
import { VERSION } from '../core/version.ts';
import { readJson } from '../wire/remote/files.ts';

/** The packages that npx has fetched for one command. npm may clear them at any time. */
const NPX_CACHE = /^.*[\\/]_npx[\\/][^\\/]+[\\/]node_modules(?=[\\/])/;

const OUR_PROGRAM = /(^|[\\/])mcpwright([@#][^\\/]*|\.\w+|-[\d.]+\.tgz|[\\/]dist[\\/]cli\.js)?$/i;

/** What a host's entry has `mcpwright serve` or `dev` run; `undefined` for anybody else's entry. */
export function servedBy({ command, args }: Record<string, unknown>): string[] | undefined {
  const words = [command, args]
    .flat()
    .map(String)
    .flatMap((word, index, all) => (/^[/-]l?c$/i.test(all[index - 1] ?? '') ? word.split(/\s+/) : word));
  const at = words.findIndex(
    (word, index) => ['serve', 'dev'].includes(words[index + 1] ?? '') && isOurs(word),
  );
  return at === -1 ? undefined : words.slice(at + 2);
}

function isOurs(word: string): boolean {
  if (OUR_PROGRAM.test(word)) return true;
  const checkout = /^(.*)[\\/]dist[\\/]cli\.js$/.exec(word)?.[1];
  return checkout !== undefined && Object(readJson(join(checkout, 'package.json'))).name === 'mcpwright';
}

/** Node and our command line, at paths that will still be there tomorrow. */
export function lastingLauncher(): [node: string, script: string] {
  // Homebrew deletes a version's folder at each upgrade, and keeps a link to the current one.
  const linked = process.execPath.replace(/\/Cellar\/(node[^/]*)\/[^/]+\//, '/opt/$1/');
  return [lasting(existsSync(linked) ? linked : process.execPath), lasting(ownScript())];
}

/** A file in the npx cache is copied to the data folder, with the packages that it needs. */
function lasting(file: string): string {
  const packages = NPX_CACHE.exec(file)?.[0];
  if (!packages) return file;
  // Two builds may have one version number; the names of their chunks differ.
  const dist = dirname(ownScript());
  const build = digest([packages, readdirSync(dist), readFileSync(ownScript(), 'utf8')]).slice(0, 8);
  const folder = join(dataFolder(), 'copies', `${VERSION}-${build}`);
  if (!existsSync(folder)) {
    const draft = `${folder}.${process.pid}`;
    mkdirSync(draft, { recursive: true, mode: 0o700 });
    try {
      cpSync(packages, join(draft, 'node_modules'), { recursive: true, verbatimSymlinks: true });
      renameSync(draft, folder);
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }
  return join(folder, 'node_modules', relative(packages, file));
}

/** The PATH of the user's shell, without what npx has added for this one command. */
export function shellPath(): string {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return folders.filter((folder) => !NPX_CACHE.test(folder)).join(delimiter);
}

/** The full path of a program, as a process with this PATH and working folder would find it. */
export function findProgram(command: string, path: string, cwd: string): string | undefined {
  const named = /[\\/]/.test(command) ? resolve(cwd, command) : command;
  const found = which.sync(named, { path: path || delimiter, nothrow: true });
  // fnm makes a link to the folder for each shell, and removes it later.
  return found ? join(realpathSync(dirname(found)), basename(found)) : undefined;
}
