import type { Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Kind } from './protection.ts';
import { ifMissing, kindOf } from './real-path.ts';
import { forEachInSlices } from './slices.ts';

const FOLDERS_AT_ONCE = 16;

/**
 * Visits everything in a folder, ignored or not, level by level and without following links. `visit` gets
 * a path relative to `top`, and says whether to go into it.
 */
export async function walk(
  top: string,
  visit: (path: string, kind: Kind) => boolean,
  onUnreadable: (path: string, error: unknown) => undefined = (_path, error) => ifMissing(error),
): Promise<void> {
  const folders = [''];
  for (let next = 0; next < folders.length; ) {
    const batch = folders.slice(next, next + FOLDERS_AT_ONCE);
    next += batch.length;
    const listings = await Promise.all(
      batch.map((folder) => entriesOf(join(top, folder)).catch((error) => onUnreadable(folder, error))),
    );
    for (const [index, folder] of batch.entries()) {
      await forEachInSlices(listings[index] ?? [], (entry) => {
        const path = folder ? `${folder}/${entry.name}` : entry.name;
        if (visit(path, kindOf(entry)) && entry.isDirectory()) folders.push(path);
      });
    }
  }
}

export function entriesOf(folder: string): Promise<Dirent[]> {
  return readdir(folder, { withFileTypes: true });
}
