import type { Stats } from 'node:fs';
import { lstat, readdir, readlink, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { codeOf } from './file-errors.ts';
import type { Kind } from './protection.ts';

const MAX_LINKS = 40;
const WINDOWS_DEVICE = /^(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³]) *(?:\.|$)/i;

/** For `.catch`: a path that is not there gives `undefined`. */
export function ifMissing(error: unknown): undefined {
  if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
  throw error;
}

export function statsOf(path: string): Promise<Stats | undefined> {
  return lstat(path).catch(ifMissing);
}

export function kindOf(entry: Pick<Stats, 'isDirectory' | 'isSymbolicLink'> | undefined): Kind {
  if (entry?.isDirectory()) return 'folder';
  return entry?.isSymbolicLink() ? 'link' : 'file';
}

/** The way from a folder to a path in it, with forward slashes; `undefined` for a path outside. */
export function inside(folder: string, path: string): string | undefined {
  const way = relative(folder, path);
  if (way === '..' || way.startsWith(`..${sep}`) || isAbsolute(way)) return undefined;
  return way.replaceAll(sep, '/');
}

export function holds(folder: string, path: string): boolean {
  return inside(folder, path) !== undefined;
}

export function ancestors(path: string): string[] {
  return path === dirname(path) ? [] : [dirname(path), ...ancestors(dirname(path))];
}

/** Whether Windows would take a part of this path for a device, a stream or another file's name. */
export function isWindowsAlias(path: string): boolean {
  return path.split('/').some((name) => /[:<>"|?*]|[. ]$/.test(name) || WINDOWS_DEVICE.test(name));
}

/** Where a path leads, whether or not anything is there yet. Also follows links that dangle. */
export async function realPathOf(path: string, links = 0): Promise<string> {
  const real = await realpath(path).catch(ifMissing);
  if (real !== undefined || path === dirname(path)) return real ?? path;
  const entry = await entryPathOf(path, links);
  if (!(await statsOf(entry))?.isSymbolicLink()) return entry;
  if (links >= MAX_LINKS) throw Object.assign(new Error('Too many links'), { code: 'ELOOP' });
  return realPathOf(resolve(dirname(entry), await readlink(entry)), links + 1);
}

/** As `realPathOf`, but a link at the end is not followed. A name is found in either Unicode form. */
export async function entryPathOf(path: string, links = 0): Promise<string> {
  const folder = await realPathOf(dirname(path), links);
  const name = basename(path);
  if (/^[ -~]*$/.test(name) || (await statsOf(join(folder, name)))) return join(folder, name);
  const names = (await readdir(folder).catch(ifMissing)) ?? [];
  return join(folder, names.find((other) => other.normalize() === name.normalize()) ?? name);
}
