import { createReadStream } from 'node:fs';
import {
  copyFile,
  link,
  mkdir,
  readdir,
  readFile,
  rename,
  rm,
  stat,
  statfs,
  utimes,
  writeFile,
} from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { milliseconds } from '../../../core/duration.ts';
import { digest } from '../../../core/json.ts';
import { Git, lineEnded, nulEnded } from '../../git/runner.ts';
import { withLocks } from '../lock.ts';
import type { Project } from '../project.ts';
import { statsOf } from '../real-path.ts';
import { type Findings, findCommittedSecrets, NO_FINDINGS, type Source } from './committed-secrets.ts';
import { standInPack } from './stand-in-pack.ts';

/** What a command gets in the place of a repository's own files. */
export interface CleanHistory {
  /** An object folder with a copy of each pack, in which protected files are placeholders. */
  objects: string;
  /** An index that takes the protected files as unchanged, if any is tracked. */
  index: string | undefined;
  realPacks: string[];
  looseSecrets: string[];
}

interface State extends Findings {
  /** How the repository looked then. */
  stamp: string;
  /** The packs that have been copied. */
  packs: string[];
}

const KEPT_MS = milliseconds('7d');
/** git writes objects first and names them afterwards, so a look in between must be repeated. */
const SETTLED_MS = 5000;

/**
 * Hiding a protected file is no use while git can print its copies, in any encoding. `undefined` for a
 * repository that has none. The work is kept in the data folder, so a long history is read only once.
 */
export function cleanHistory(
  project: Project,
  source: Source,
  signal: AbortSignal,
): Promise<CleanHistory | undefined> {
  const cache = cacheOf(project, source.gitFolder);
  return withLocks([cache], signal, async () => {
    const stamp = await stampOf(source);
    let state = await load(cache);
    if (!stamp || stamp !== state.stamp) {
      state = {
        ...(await update(await Git.at(project, signal, source.gitFolder), source, cache, state)),
        stamp,
      };
      // Without a data folder, a repository with no secrets can still be used.
      await save(cache, state).catch(() => {});
    }
    if (!needsCopies(state)) return undefined;
    const loose = state.secrets.map((id) => join(source.objects, id.slice(0, 2), id.slice(2)));
    const isThere = await Promise.all(loose.map(statsOf));
    return {
      objects: join(cache, 'objects'),
      index: state.tracked.length > 0 ? join(cache, 'index') : undefined,
      realPacks: state.packs.map((name) => join(source.objects, 'pack', `${name}.pack`)),
      looseSecrets: loose.filter((_, index) => isThere[index]),
    };
  });
}

/**
 * The blobs that were kept from hooks. A hook can write the index and commits, and so could give one of them a
 * harmless name.
 */
export async function knownSecrets(project: Project, gitFolder: string): Promise<Set<string>> {
  return new Set((await load(cacheOf(project, gitFolder))).secrets);
}

function needsCopies({ secrets, tracked }: Findings): boolean {
  return secrets.length + tracked.length > 0;
}

/** Changes whenever the repository gains an object or its index is written. Empty while it is being changed. */
async function stampOf({ gitFolder, objects }: Source): Promise<string> {
  const folders = (await readdir(objects)).map((name) => join(objects, name));
  const stats = await Promise.all([join(gitFolder, 'index'), ...folders].map(statsOf));
  const times = stats.map((each) => each?.ctimeMs ?? 0);
  return Math.max(...times) > Date.now() - SETTLED_MS ? '' : digest(times);
}

async function update(git: Git, source: Source, cache: string, before: State): Promise<Omit<State, 'stamp'>> {
  const findings = await findCommittedSecrets(git, source, before);
  const { secrets, tracked } = findings;
  if (!needsCopies(findings)) return { ...findings, packs: [] };

  const copies = join(cache, 'objects', 'pack');
  const files = await readdir(join(source.objects, 'pack'));
  const packs = files.flatMap((file) => (file.endsWith('.idx') ? file.slice(0, -'.idx'.length) : []));
  const isCurrent =
    digest(secrets) === digest(before.secrets) && before.packs.every((name) => packs.includes(name));
  if (!isCurrent) {
    await rm(copies, { recursive: true, force: true });
    await save(cache, { ...findings, stamp: '', packs: [] });
  }
  await mkdir(copies, { recursive: true, mode: 0o700 });
  for (const name of packs.filter((each) => !isCurrent || !before.packs.includes(each)))
    await copyPack(git, source.objects, name, new Set(secrets), cache);
  if (secrets.length > 0) {
    for (const [ending, bytes] of Object.entries(standInPack(secrets)))
      await replace(join(copies, `protected.${ending}`), (draft) => writeFile(draft, bytes));
  }
  if (tracked.length > 0) await copyIndex(git, source.gitFolder, tracked, cache);
  return { ...findings, packs };
}

async function copyPack(
  git: Git,
  objects: string,
  name: string,
  secrets: Set<string>,
  cache: string,
): Promise<void> {
  const wanted: string[] = [];
  let isClean = true;
  const input = createReadStream(join(objects, 'pack', `${name}.idx`));
  const format = secrets.values().next().value?.length === 64 ? ['--object-format=sha256'] : [];
  for await (const batch of git.stream(['show-index', ...format], { input })) {
    const ids = batch.map((line) => line.split(' ')[1] as string).filter((id) => !secrets.has(id));
    isClean &&= ids.length === batch.length;
    wanted.push(lineEnded(ids));
  }
  // git would otherwise put its temporary files in the repository.
  const draft = join(cache, 'draft');
  await rm(draft, { recursive: true, force: true });
  for (const folder of ['info', 'pack']) await mkdir(join(draft, folder), { recursive: true });
  const [disk, { size }] = await Promise.all([statfs(draft), stat(join(objects, 'pack', `${name}.pack`))]);
  if (disk.bavail * disk.bsize < 2 * size)
    throw new Error("the data folder's disk is too full for a copy of it");
  if (isClean) {
    for (const file of [`${name}.pack`, `${name}.idx`]) {
      const [from, to] = [join(objects, 'pack', file), join(draft, 'pack', file)];
      await link(from, to).catch(() => copyFile(from, to));
    }
  } else {
    await writeFile(join(draft, 'info', 'alternates'), `${objects}\n`);
    const pack = [
      'pack-objects',
      '--quiet',
      '--window=0',
      '--delta-base-offset',
      join(draft, 'pack', 'pack'),
    ];
    await git.list(pack, { input: wanted, env: { GIT_OBJECT_DIRECTORY: draft } });
  }
  for (const file of await readdir(join(draft, 'pack')))
    await rename(join(draft, 'pack', file), join(cache, 'objects', 'pack', file));
}

function copyIndex(git: Git, gitFolder: string, tracked: string[], cache: string): Promise<void> {
  return replace(join(cache, 'index'), async (draft) => {
    const { atime, mtime } = await stat(join(gitFolder, 'index'));
    await copyFile(join(gitFolder, 'index'), draft);
    await rm(`${draft}.lock`, { force: true });
    const flag = ['update-index', '--no-split-index', '--skip-worktree', '-z', '--stdin'];
    await git.list(flag, { input: nulEnded(tracked), env: { GIT_INDEX_FILE: draft } });
    // git tells by this time which files it must read to see a change.
    await utimes(draft, atime, mtime);
  });
}

function cacheOf({ site }: Project, gitFolder: string): string {
  const key = digest([site.root, gitFolder, [...new Set(site.protect)].sort(), site.settings.unprotect]);
  return join(site.dataFolder, 'history', key.slice(0, 16));
}

async function load(cache: string): Promise<State> {
  const state: State = await readFile(join(cache, 'state.json'), 'utf8')
    .then(JSON.parse)
    .catch(() => ({ ...NO_FINDINGS, stamp: '', packs: [] }));
  const lacksCopies = needsCopies(state) && !(await statsOf(join(cache, 'objects')));
  return lacksCopies ? { ...state, stamp: '', packs: [] } : state;
}

/** Also clears away the copies for repositories that have not changed for a week. */
async function save(cache: string, state: State): Promise<void> {
  await mkdir(cache, { recursive: true, mode: 0o700 });
  await replace(join(cache, 'state.json'), (draft) => writeFile(draft, JSON.stringify(state)));
  for (const other of (await readdir(dirname(cache))).map((name) => join(dirname(cache), name))) {
    if (((await statsOf(other))?.mtimeMs ?? Date.now()) > Date.now() - KEPT_MS) continue;
    for (const name of ['objects', 'draft']) await rm(join(other, name), { recursive: true, force: true });
  }
}

/** A running command may be reading the old file. */
async function replace(path: string, make: (draft: string) => Promise<void>): Promise<void> {
  await make(`${path}.draft`);
  await rename(`${path}.draft`, path);
}
