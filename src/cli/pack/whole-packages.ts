import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { foldersAbove, readPackageJson } from '../../toolchain/config/package.ts';
import { type Files, fileAt, pathsUnder } from './files.ts';
import { isSecretFile } from './secrets.ts';

/** What only a compiler, a debugger or a reader needs. */
const NOT_RUN = /\.(?:c|cc|cpp|h|hpp|gypi?|map|d\.[cm]?ts)$|^(?:readme|changelog|security)\.md$/i;
const PLATFORM_PACKAGE = /\b(?:darwin|win32|linux)-(?:x64|arm64)\b/;

/** The name of the package that a bare import specifier leads into. */
export function packageNameOf(specifier: string): string | undefined {
  return /^(?:@[\w.-]+\/)?\w[\w.-]*(?=$|\/)/.exec(specifier)?.[0];
}

/** Where Node would find a package from this folder. */
export function findPackage(name: string, from: string): string | undefined {
  const places = [from, ...foldersAbove(from)].map((folder) => join(folder, 'node_modules', name));
  const found = places.find((place) => existsSync(join(place, 'package.json')));
  return found && realpathSync(found);
}

/** Native code finds its binary beside its own files, so it cannot go into a bundle. */
export function isNative(folder: string): boolean {
  const optional = Object.keys(readPackageJson(folder).optionalDependencies ?? {});
  return (
    ['binding.gyp', 'prebuilds'].some((name) => existsSync(join(folder, name))) ||
    optional.some((name) => PLATFORM_PACKAGE.test(name))
  );
}

/**
 * Adds packages (folders, by name) to `files` as a node_modules folder, with all that they depend on. Gives
 * the names of those that hold a binary for this platform alone.
 */
export function carryPackages(packages: Map<string, string>, files: Files): string[] {
  const placed = new Map([...packages].map(([name, folder]) => [`node_modules/${name}`, folder]));
  const forThisPlatform: string[] = [];
  // The map grows as it is walked.
  for (const [place, folder] of placed) {
    const paths = pathsUnder(folder).filter((path) => !NOT_RUN.test(path));
    // A library's .pem files are certificates that it needs.
    for (const path of paths.filter((each) => each.endsWith('.pem') || !isSecretFile(each))) {
      files.set(`${place}/${path}`, fileAt(join(folder, path)));
    }
    const { name = place, os, dependencies, optionalDependencies } = readPackageJson(folder);
    if (os?.length === 1 || paths.some((path) => /^build\/.*\.node$/.test(path))) forThisPlatform.push(name);

    for (const needed of Object.keys({ ...dependencies, ...optionalDependencies })) {
      const source = findPackage(needed, folder);
      const steps = place.split(/(?<=\/)(?=node_modules\/)/);
      const visible = steps.map((_, index) => `${steps.slice(0, index).join('')}node_modules/${needed}`);
      const nearest = visible.map((each) => placed.get(each)).findLast(Boolean);
      if (!source || nearest === source) continue;
      // A second version goes inside the package that needs it.
      placed.set(`${nearest ? `${place}/` : ''}node_modules/${needed}`, source);
    }
  }
  return forThisPlatform;
}
