import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { secretsAmong } from '../../../core/secrets.ts';
import { type Git, lineEnded } from '../../git/runner.ts';
import { KEY_START } from '../private-keys.ts';
import { statsOf } from '../real-path.ts';

const MAX_BYTES = 256 * 1024;
/** A shorter line, such as a bracket, is in any file. */
const SHORTEST_LINE = 10;
const VARIABLE = /^(?:export )?([A-Z][A-Z\d_]*)=(\S+)$/;
const PRIVATE_KEY = new RegExp(KEY_START);

/** Every blob that no commit, reflog or index leads to. This reads the whole history. */
export async function unreachableBlobs(git: Git, hasCommits: boolean): Promise<string[]> {
  // Without a commit to start from, fsck calls nothing unreachable.
  if (!hasCommits) return git.list(['cat-file', '--batch-all-objects', '--batch-check=%(objectname)']);
  const check = ['fsck', '--unreachable', '--connectivity-only', '--no-progress'];
  // Its exit code has a bit for each kind of damage, none of which matters here.
  const okCodes = Array.from({ length: 128 }, (_, code) => code);
  const found: string[] = [];
  for await (const batch of git.stream(check, { okCodes }))
    found.push(...batch.flatMap((line) => /^unreachable blob (\w+)/.exec(line)?.[1] ?? []));
  return found;
}

/** What `git add` or `git stash` may have written since that time. */
export async function looseObjectsSince(objects: string, time: number): Promise<string[]> {
  const isNew = async (path: string): Promise<boolean> => ((await statsOf(path))?.ctimeMs ?? 0) >= time;
  const found: string[] = [];
  for (const start of (await readdir(objects)).filter((name) => /^[\da-f]{2}$/.test(name))) {
    const folder = join(objects, start);
    if (!(await isNew(folder))) continue;
    for (const rest of await readdir(folder).catch(() => []))
      if (await isNew(join(folder, rest))) found.push(start + rest);
  }
  return found;
}

/** Those that the repository has, and that are files with something in them. */
export async function blobsAmong(
  git: Git,
  ids: string[],
  maxBytes = Number.POSITIVE_INFINITY,
): Promise<string[]> {
  if (ids.length === 0) return [];
  const blobs: string[] = [];
  for await (const batch of git.stream(['cat-file', '--batch-check'], { input: lineEnded(ids) })) {
    for (const [id = '', type, size] of batch.map((line) => line.split(' ')))
      if (type === 'blob' && size !== '0' && Number(size) <= maxBytes) blobs.push(id);
  }
  return blobs;
}

/**
 * git keeps no name for a version that was unstaged, or was in a dropped stash, so only its content tells: it
 * shares a line with one of the protected `files`, or has a secret variable or a private key.
 */
export async function secretLooking(git: Git, ids: string[], files: readonly string[]): Promise<string[]> {
  const small = new Set(await blobsAmong(git, ids, MAX_BYTES));
  if (small.size === 0) return [];

  const protectedLines = new Set<string>();
  for (const file of files) {
    for (const line of (await readFile(file, 'utf8').catch(() => '')).split('\n'))
      if (line.trim().length >= SHORTEST_LINE) protectedLines.add(line.trim());
  }
  const tells = (line: string): boolean => {
    const [, name, value] = VARIABLE.exec(line) ?? [];
    if (protectedLines.has(line) || PRIVATE_KEY.test(line)) return true;
    return name !== undefined && secretsAmong({ [name]: value }).length > 0;
  };
  const found = new Set<string>();
  let current = '';
  for await (const batch of git.stream(['cat-file', '--batch=%(objectname)'], {
    input: lineEnded([...small]),
  })) {
    for (const line of batch) {
      if (small.has(line)) current = line;
      else if (tells(line.trim())) found.add(current);
    }
  }
  return [...found];
}
