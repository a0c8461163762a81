import { dirname, join } from 'node:path';
import { messageOf, UsageError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { isFile, shortPath } from '../paths.ts';
import { readText } from './text.ts';

/** The fields of a package.json that are read here. */
export interface PackageJson {
  name?: string;
  version?: string;
  description?: string;
  keywords?: string[];
  license?: string;
  homepage?: string;
  author?: string | { name?: string };
  repository?: string | { url?: string };
  private?: boolean;
  bin?: unknown;
  mcpName?: string;
  dependencies?: Record<string, string>;
  optionalDependencies?: Record<string, string>;
  os?: string[];
}

/** The nearest folder above a file that has a package.json, or else the file's own folder. */
export function projectFolderOf(file: string): string {
  return foldersAbove(file).find((folder) => isFile(join(folder, 'package.json'))) ?? dirname(file);
}

/** From the nearest to the root. */
export function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...foldersAbove(parent)];
}

/** Empty where the folder has none. */
export function readPackageJson(folder: string): PackageJson {
  const file = join(folder, 'package.json');
  if (!isFile(file)) return {};
  const text = readText(file);
  try {
    const parsed: unknown = JSON.parse(text);
    if (!isObject(parsed)) throw new Error('it is not an object');
    return parsed;
  } catch (cause) {
    throw new UsageError(`${shortPath(file)} is not valid: ${messageOf(cause)}.`, { cause });
  }
}

export function asJsonFile(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
