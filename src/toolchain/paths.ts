import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, relative, resolve } from 'node:path';

export const MODULE_EXTENSION = /\.[cm]?[jt]s$/i;

/** Marks a folder that `pack` wrote, and may empty. */
export const BUNDLE_MARK = '.mcpwright-bundle';

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** No shell has seen a path from a config or a host, so `~` is still to be expanded. */
export function resolvePath(folder: string, path: string): string {
  return resolve(folder, path.replace(/^~(?=$|[\\/])/, homedir));
}

/** A path as a person would name it: relative when it is under the current folder. */
export function shortPath(file: string): string {
  const path = relative(process.cwd(), file);
  return path === '' || path.startsWith('..') || isAbsolute(path) ? file : path;
}
