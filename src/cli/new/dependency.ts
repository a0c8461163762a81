import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };
import { ownFolder } from '../../core/own-package.ts';
import { asJsonFile } from '../../toolchain/config/package.ts';
import { isFile } from '../../toolchain/paths.ts';
import { type Files, fileAt, pathsUnder, textFile } from '../pack/files.ts';
import { npmTarball } from '../pack/tarball.ts';

/** How a new project gets mcpwright: what goes in package.json, and any files that this refers to. */
interface Dependency {
  spec: string;
  files: Files;
}

/**
 * The same source that this copy came from, where others can reach it too. A local tarball, a checkout or
 * npx's cache may be gone tomorrow, so then the project gets a tarball of its own.
 */
export async function dependencyOnUs(): Promise<Dependency> {
  const spec = specOf(recordedOrigin());
  if (spec) return { spec, files: new Map() };
  const [name, tarball] = await npmTarball(ownFiles());
  return { spec: `file:vendor/${name}`, files: new Map([[`vendor/${name}`, tarball]]) };
}

/** A checkout has none until it has been built in full. */
export function hasTypeDeclarations(): boolean {
  return isFile(join(ownFolder(), manifest.exports['.'].types));
}

/** Where npm says that it fetched this copy from. */
function recordedOrigin(): string | undefined {
  const record = join(dirname(ownFolder()), '.package-lock.json');
  if (!isFile(record)) return undefined;
  return JSON.parse(readFileSync(record, 'utf8')).packages?.[`node_modules/${basename(ownFolder())}`]
    ?.resolved;
}

function specOf(origin = ''): string | undefined {
  const url = URL.parse(origin);
  if (!url) return undefined;
  if (
    /^https?:$/.test(url.protocol) &&
    url.pathname.endsWith(`/${manifest.name}/-/${manifest.name}-${manifest.version}.tgz`)
  ) {
    return `^${manifest.version}`;
  }
  // A login or a signed query must not be written into a file that gets committed.
  const holdsKey = url.password || url.search || (url.username && !url.protocol.endsWith('ssh:'));
  return /^(https|git|git\+(https|ssh)):$/.test(url.protocol) && !holdsKey ? origin : undefined;
}

/** Without the scripts, since `prepare` needs the sources. */
function ownFiles(): Files {
  const { scripts: _scripts, devDependencies: _tools, ...published } = manifest;
  const paths = [...manifest.files, 'LICENSE', 'README.md']
    .filter((name) => existsSync(join(ownFolder(), name)))
    .flatMap((name) => {
      const path = join(ownFolder(), name);
      return statSync(path).isDirectory() ? pathsUnder(path).map((inner) => `${name}/${inner}`) : name;
    });
  const files: Files = new Map(paths.map((path) => [path, fileAt(join(ownFolder(), path))]));
  return files.set('package.json', textFile(asJsonFile(published)));
}
