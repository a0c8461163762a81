import { createHash, randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import {
  access,
  constants,
  cp,
  mkdir,
  readdir,
  readFile,
  readlink,
  rename,
  rm,
  statfs,
  writeFile,
} from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { milliseconds } from '../../core/duration.ts';
import { digest } from '../../core/json.ts';
import { MiB } from '../../core/limits.ts';
import type { Place, Project } from '../project/project.ts';
import { ifMissing, statsOf } from '../project/real-path.ts';
import { inSlices } from '../project/slices.ts';
import { replaceAtomically } from './atomic.ts';

/** One change to one path. */
interface Change {
  caller: string;
  path: string;
  /** Where a moved entry came from. */
  from?: string | undefined;
  /** Whether the journal has a copy of what was at the path. */
  hasCopy: boolean;
  /** The fingerprint of what the change left at the path. */
  after: string;
  /** The topmost parent folder that the change made. */
  madeFolder?: string | undefined;
  isUndo?: boolean | undefined;
}

export type Entry = Change & { id: string; folder: string };

export const NOTHING = 'nothing';
/** Of each change.json. */
const FORMAT = 1;
const KEPT_MS = milliseconds('7d');
const MAX_COPY_BYTES = 100 * MiB;
/** What an entry counts for at least, which also bounds their number. */
const ENTRY_BYTES = 32 * 1024;
const COPY = {
  recursive: true,
  verbatimSymlinks: true,
  preserveTimestamps: true,
  mode: constants.COPYFILE_FICLONE,
};

/**
 * What `undo` needs, as a folder for each change, named by its time, id and size. It is kept in the data folder
 * and not in the store, which machines with different files may share. Nothing is dropped early to make room:
 * otherwise enough harmless changes would make an earlier one permanent.
 */
export class Journal {
  readonly #folder: string;
  readonly #maxBytes: number;
  #lastTime = 0;
  #tidied: Promise<unknown> | undefined;

  constructor({ dataFolder, root }: Project, maxMiB: number) {
    this.#folder = join(dataFolder, 'journal', digest(root).slice(0, 16));
    this.#maxBytes = maxMiB * MiB;
  }

  /** Why a change that replaces this many bytes cannot be recorded; `undefined` when it can. */
  async obstacle(bytes: number): Promise<string | undefined> {
    if (bytes > MAX_COPY_BYTES) return `it replaces more than ${MAX_COPY_BYTES / MiB} MiB`;
    try {
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      await access(this.#folder, constants.W_OK);
      const [names, disk] = await Promise.all([this.#names(), statfs(this.#folder)]);
      const used = names.reduce((sum, name) => sum + Number(name.split('-')[2]), 0);
      if (used + bytes + ENTRY_BYTES > this.#maxBytes) return 'the undo journal is full';
      return disk.bavail * disk.bsize < bytes + MiB ? "the data folder's disk is full" : undefined;
    } catch {
      return 'the data folder cannot be written';
    }
  }

  /** Call before making the change, so that a crash loses nothing. What is to be deleted comes by `takeIn`. */
  async record(change: Change, place: Place, bytes: number): Promise<Entry> {
    const id = randomBytes(4).toString('hex');
    this.#lastTime = Math.max(Date.now(), this.#lastTime + 1);
    const entry = {
      ...change,
      id,
      folder: join(this.#folder, `${this.#lastTime}-${id}-${bytes + ENTRY_BYTES}`),
    };
    await mkdir(entry.folder);
    try {
      if (change.hasCopy && change.after !== NOTHING)
        await cp(place.real, join(entry.folder, 'before'), COPY);
      await writeFile(join(entry.folder, 'draft'), JSON.stringify({ version: FORMAT, ...change }));
      await rename(join(entry.folder, 'draft'), join(entry.folder, 'change.json'));
      return entry;
    } catch (error) {
      await this.forget(entry);
      throw error;
    }
  }

  /** The newest change that fits. */
  async find(id: string | undefined, fits: (change: Change) => boolean): Promise<Entry | undefined> {
    for (const name of (await this.#names()).sort().reverse()) {
      const entry = { id: name.split('-')[1] as string, folder: join(this.#folder, name) };
      if (id !== undefined && id !== entry.id) continue;
      const change = await readFile(join(entry.folder, 'change.json'), 'utf8')
        .then(JSON.parse)
        .catch(() => {});
      if (change?.version === FORMAT && fits(change)) return { ...change, ...entry };
    }
    return undefined;
  }

  /** Deletes by moving, which is one step for a folder of any size unless the journal is on another disk. */
  async takeIn({ folder }: Entry, { real }: Place): Promise<void> {
    await rename(real, join(folder, 'before')).catch(async () => {
      await cp(real, join(folder, 'part'), COPY);
      await rename(join(folder, 'part'), join(folder, 'before'));
      await rm(real, { recursive: true });
    });
  }

  async restore({ folder, after }: Entry, place: Place): Promise<void> {
    const before = join(folder, 'before');
    const copy = (): Promise<void> => replaceAtomically(place, (temp) => cp(before, temp, COPY));
    await (after === NOTHING ? rename(before, place.real).catch(copy) : copy());
  }

  fingerprintOfCopy({ folder }: Entry): Promise<string> {
    return fingerprint(join(folder, 'before'));
  }

  forget({ folder }: Entry): Promise<void> {
    return rm(folder, { recursive: true, force: true });
  }

  async #names(): Promise<string[]> {
    // The journals of projects that are never opened again expire too.
    this.#tidied ??= readdir(dirname(this.#folder))
      .then((projects) => Promise.all(projects.map((name) => unexpired(join(dirname(this.#folder), name)))))
      .catch(() => {});
    await this.#tidied;
    return unexpired(this.#folder);
  }
}

/** The names of a journal's entries. Drops what has expired on the way. */
async function unexpired(journal: string): Promise<string[]> {
  const names = ((await readdir(journal).catch(ifMissing)) ?? []).filter((name) =>
    /^\d+-\w+-\d+$/.test(name),
  );
  const oldest = Date.now() - KEPT_MS;
  const isKept = (name: string): boolean => Number.parseInt(name, 10) >= oldest;
  for (const name of names)
    if (!isKept(name)) await rm(join(journal, name), { recursive: true, force: true });
  return names.filter(isKept);
}

export async function fingerprintOfBytes(bytes: Buffer): Promise<string> {
  const hash = createHash('sha256');
  await inSlices(bytes, (slice) => hash.update(slice));
  return hash.digest('hex');
}

/** Tells whether a path has changed. What is in a folder does not count: undoing loses none of it. */
export async function fingerprint(path: string): Promise<string> {
  const stats = await statsOf(path);
  if (!stats) return NOTHING;
  if (stats.isDirectory()) return 'folder';
  if (stats.isSymbolicLink()) return `link to ${await readlink(path)}`;
  if (!stats.isFile() || stats.size > MAX_COPY_BYTES) return `${stats.size} bytes at ${stats.mtimeMs}`;
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex');
}
