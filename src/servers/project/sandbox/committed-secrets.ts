import { readFile, realpath } from 'node:fs/promises';
import { basename, dirname, join, posix } from 'node:path';
import { digest } from '../../../core/json.ts';
import { MiB } from '../../../core/limits.ts';
import { VERSION } from '../../../core/version.ts';
import { type Git, lineEnded, NUL } from '../../git/runner.ts';
import { inside, statsOf } from '../real-path.ts';
import { blobsAmong, looseObjectsSince, secretLooking, unreachableBlobs } from './strays.ts';

/** What is known of the protected files in one repository. Each look goes on from the last. */
export interface Findings {
  /** The commits whose history has been read, and when. */
  tips: string[];
  time: number;
  /** The version of the rules, the ends of a shallow clone and the last repacking. A change calls for a whole look. */
  basis: string;
  /** The blobs that hold protected files. */
  secrets: string[];
  /** Blobs that equal a protected file, and are committed under another name: a `.env` that is the example. */
  published: string[];
  /** Protected files that git compares with the work tree. */
  tracked: string[];
}

export const NO_FINDINGS: Findings = {
  tips: [],
  time: 0,
  basis: '',
  secrets: [],
  published: [],
  tracked: [],
};

/** Some file systems keep coarse times. */
const CLOCK_SLACK_MS = 2000;
const INDEX_ENTRY = /^(.) \d+ (\w+) \d\t(.*)$/s;

export interface Source {
  gitFolder: string;
  objects: string;
  /** The protected files in the work tree. */
  secrets: readonly string[];
}

/** Looks in all history, the reflog and the index, and for versions that were once staged and never committed. */
export async function findCommittedSecrets(
  git: Git,
  { gitFolder, objects, secrets }: Source,
  known: Findings,
): Promise<Findings> {
  const time = Date.now() - CLOCK_SLACK_MS;
  const prefix = (basename(gitFolder) === '.git' && inside(git.project.root, dirname(gitFolder))) || '';
  const hides = (path: string): boolean => git.hides(prefix ? posix.join(prefix, path) : path);
  const [suspects, open] = [new Set<string>(), new Set(known.published)];
  const tracked: string[] = [];
  const wasSecret = new Set(known.secrets);
  const cleared = new Set<string>();
  for await (const batch of git.stream(['ls-files', '--stage', '-v', '-z'], NUL)) {
    for (const entry of batch) {
      const [, tag, id = '', path = ''] = INDEX_ENTRY.exec(entry) ?? [];
      const isSecret = hides(path);
      (isSecret ? suspects : open).add(id);
      if (isSecret && tag === 'H') tracked.push(path);
      // A hook can give any blob a harmless name in the index, but only one who has the content can write the file.
      if (!isSecret && wasSecret.has(id) && (await hasContent(git, join(dirname(gitFolder), path), id)))
        cleared.add(id);
    }
  }

  const tips = await git.list(['rev-list', '--no-walk', '--all', '--reflog']);
  const marks = [join(gitFolder, 'shallow'), join(objects, 'info', 'packs')];
  const basis = digest([
    VERSION,
    await Promise.all(marks.map((path) => readFile(path, 'utf8').catch(() => ''))),
  ]);
  const strays =
    basis === known.basis
      ? await looseObjectsSince(objects, known.time)
      : await unreachableBlobs(git, tips.length > 0);
  const files = await smallFiles(secrets);
  const copies = [
    ...(await blobsAmong(git, await idsOf(git, files))),
    ...(await secretLooking(
      git,
      strays.filter((id) => !open.has(id)),
      files,
    )),
  ];
  const unnamed = new Set(copies.filter((id) => !open.has(id) && !suspects.has(id) && !wasSecret.has(id)));
  const done = unnamed.size === 0 && basis === known.basis ? known.tips : [];
  const walk = ['rev-list', '--objects', '--missing=allow-any', '--ignore-missing', '--stdin'];
  for await (const batch of git.stream(walk, {
    input: lineEnded([...tips, ...done.map((id) => `^${id}`)]),
  })) {
    for (const entry of batch) {
      const space = entry.indexOf(' ');
      if (space < 0) continue;
      const id = entry.slice(0, space);
      if (hides(entry.slice(space + 1))) suspects.add(id);
      else if (unnamed.has(id)) open.add(id);
    }
  }
  const found = await blobsAmong(
    git,
    [...suspects, ...unnamed].filter((id) => !open.has(id)),
  );
  const published = new Set([
    ...known.published,
    ...cleared,
    ...[...copies, ...suspects].filter((id) => open.has(id)),
  ]);
  return {
    tips,
    time,
    basis,
    tracked,
    secrets: [...new Set([...known.secrets, ...found])].filter((id) => !cleared.has(id)),
    published: [...published],
  };
}

/** Whether an ordinary file of the workspace, reached by no link, is this blob. */
async function hasContent(git: Git, file: string, id: string): Promise<boolean> {
  const path = inside(git.project.root, file);
  if (path === undefined || git.hides(path) || (await realpath(file).catch(() => '')) !== file) return false;
  return (await idsOf(git, await smallFiles([file])))[0] === id;
}

async function smallFiles(paths: readonly string[]): Promise<string[]> {
  const files: string[] = [];
  for (const path of paths) {
    const stats = await statsOf(path).catch(() => undefined);
    if (stats?.isFile() && stats.size < MiB && !path.includes('\n')) files.push(path);
  }
  return files;
}

async function idsOf(git: Git, files: string[]): Promise<string[]> {
  if (files.length === 0) return [];
  // It stops at a file that it cannot read, which it cannot have staged either.
  return git.list(['hash-object', '--no-filters', '--stdin-paths'], {
    input: lineEnded(files),
    okCodes: [0, 128],
  });
}
