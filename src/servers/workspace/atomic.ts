import type { Stats } from 'node:fs';
import { mkdir, open, realpath, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { digest } from '../../core/json.ts';
import type { Place } from '../project/project.ts';
import { fold } from '../project/protection.ts';
import { swapped } from './open.ts';

export const TEMP_ENDING = '.mcpwright-tmp';

/** Makes the parent folders, and makes sure that no link has been swapped into the path since its check. */
export async function prepareFolder({ real, path }: Place): Promise<string | undefined> {
  const firstMade = await mkdir(dirname(real), { recursive: true });
  if (fold(await realpath(dirname(real))) !== fold(dirname(real))) throw swapped(path);
  return firstMade;
}

/**
 * Has `make` build the new entry beside its place, and renames it there. The caller holds the place's lock,
 * so the temporary name can be fixed, and the next write clears away what a killed one left.
 */
export async function replaceAtomically(place: Place, make: (temp: string) => Promise<void>): Promise<void> {
  const temp = join(dirname(place.real), `.${digest(basename(place.real)).slice(0, 12)}${TEMP_ENDING}`);
  const clear = (): Promise<void> => rm(temp, { recursive: true, force: true });
  await clear();
  try {
    await make(temp);
    await rename(temp, place.real);
  } catch (error) {
    await clear();
    throw error;
  }
}

/** Writes a new file through to the disk, with the mode and owner of the one that it will replace. */
export async function writeDurably(path: string, bytes: Buffer, like: Stats | undefined): Promise<void> {
  const file = await open(path, 'wx', like ? 0o600 : 0o666);
  try {
    await file.writeFile(bytes);
    if (like) {
      // Only root can give a file away, and some file systems have no owners or modes.
      await file.chown(like.uid, like.gid).catch(() => {});
      await file.chmod(like.mode).catch(() => {});
    }
    await file.datasync();
  } finally {
    await file.close();
  }
}
