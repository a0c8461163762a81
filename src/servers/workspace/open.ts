import { constants, type FileHandle, open, readdir, readlink, realpath } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { ToolError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';
import type { Place } from '../project/project.ts';

export async function missing({ real, path }: Place): Promise<ToolError> {
  const siblings = await readdir(dirname(real)).catch(() => []);
  return new ToolError(`${path} does not exist.`, {
    hint: didYouMean(basename(real), siblings.slice(0, 2000)) ?? 'Look for it with find_files.',
    code: 'not_found',
  });
}

export function swapped(path: string): ToolError {
  return new ToolError(`${path} was changed by another program during the call.`, {
    hint: 'Nothing was done. Try again.',
    code: 'changed',
  });
}

export async function assertFile(place: Place): Promise<void> {
  if (!place.stats) throw await missing(place);
  if (place.stats.isFile()) return;
  const isFolder = place.stats.isDirectory();
  throw new ToolError(`${place.path} is ${isFolder ? 'a folder' : 'a device, pipe or socket'}, not a file.`, {
    hint: isFolder ? 'See what is in it with list_directory.' : 'Only ordinary files can be used.',
    code: 'not_a_file',
  });
}

/** Opens the very file that was checked, even if a running command swaps a link into its path. */
export async function withFile<T>(
  place: Place,
  use: (file: FileHandle, size: number) => Promise<T>,
): Promise<T> {
  await assertFile(place);
  const file = await open(place.real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const opened = process.platform === 'linux' ? readlink(`/proc/self/fd/${file.fd}`) : realpath(place.real);
    const [stats, name] = await Promise.all([file.stat(), opened]);
    // An atomic write may have replaced the file since it was opened.
    const isSame = [place.real, `${place.real} (deleted)`].includes(name);
    if (!isSame || !stats.isFile()) throw swapped(place.path);
    return await use(file, stats.size);
  } finally {
    await file.close();
  }
}

export async function bytesAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}
