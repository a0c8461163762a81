import { rmdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Context } from '../../author/index.ts';
import { ToolError } from '../../core/errors.ts';
import type { Permit } from '../project/judged.ts';
import { withLocks } from '../project/lock.ts';
import { assertAllowed, type Place, type Project } from '../project/project.ts';
import { inside, kindOf, statsOf } from '../project/real-path.ts';
import { walk } from '../project/walk.ts';
import { prepareFolder } from './atomic.ts';
import type { Entry, Journal } from './journal.ts';
import { swapped } from './open.ts';

/** What the tools that change files work with. */
export interface Desk {
  project: Project;
  journal: Journal;
  /** Tells subscribers. `isListed` says that the list of files is different too. */
  announce(path: string, isListed: boolean): void;
}

/** One change, checked and not yet made. */
export interface Plan {
  /** The path that the change writes, and for a move its source. */
  place: Place;
  from?: Place | undefined;
  isUndo?: boolean;
  isDryRun?: boolean;
  /** Works out the change while the paths are locked. A string is the answer when there is nothing to do. */
  prepare(): Promise<Step | string>;
}

export interface Step {
  /** The fingerprint of what will be at the path. */
  after: string;
  /** Gets the journal's entry for the change, if it has one. */
  apply(entry: Entry | undefined): Promise<void>;
  summary: string;
  details?: string;
}

const MAX_FOLDER_ENTRIES = 100_000;
const STATS_AT_ONCE = 64;

/** Why this change needs approval, if it does. */
export async function judge(desk: Desk, plan: Plan): Promise<string | false> {
  return !plan.isDryRun && (await weigh(desk, plan)).reason;
}

/** The one way in which a file is changed: lock, check again, journal, apply. */
export async function carryOut(
  desk: Desk,
  makePlan: () => Promise<Plan>,
  { signal, caller }: Context,
  permit: Permit,
): Promise<string> {
  const touched = ({ place, from }: Plan): string[] => (from ? [place.real, from.real] : [place.real]);
  const locked = touched(await makePlan());
  return withLocks(locked, signal, async () => {
    const plan = await makePlan();
    const { place, from, isUndo } = plan;
    if (touched(plan).some((path) => !locked.includes(path))) throw swapped(place.path);
    const step = await plan.prepare();
    if (typeof step === 'string') return step;
    const { reason, bytes, obstacle } = await weigh(desk, plan);
    permit(reason);
    signal.throwIfAborted();

    const made = await prepareFolder(place);
    const madeFolder = made && inside(desk.project.root, made.replace(/^\\\\\?\\/, ''));
    const hasCopy = !from && place.stats !== undefined;
    const change = {
      caller: caller.id,
      path: place.path,
      from: from?.path,
      hasCopy,
      after: step.after,
      madeFolder,
      isUndo,
    };
    let entry: Entry | undefined;
    try {
      if (!obstacle) entry = await desk.journal.record(change, place, bytes);
      await assertUntouched(place);
      await step.apply(entry);
    } catch (error) {
      // A folder may be partly deleted, and then the copy is all that is left of it.
      if (entry && !place.stats?.isDirectory()) await desk.journal.forget(entry);
      await removeEmptyFolders(desk.project, place.path, madeFolder);
      throw error;
    }
    const isListed = from !== undefined || !place.stats || !(await statsOf(place.real));
    for (const { path } of from ? [place, from] : [place]) desk.announce(path, isListed);
    const undo = entry ? `Undo id: ${entry.id}.` : `This cannot be undone: ${obstacle}.`;
    return [`${step.summary} ${undo}`, step.details].filter(Boolean).join('\n');
  });
}

/** An editor takes no lock, so its save is looked for at the last moment. */
async function assertUntouched({ real, path, stats }: Place): Promise<void> {
  const now = await statsOf(real);
  if (now?.ino !== stats?.ino || now?.mtimeMs !== stats?.mtimeMs || now?.size !== stats?.size)
    throw swapped(path);
}

/** Removes the parents of `path` up to `top`, as long as they are empty. */
export async function removeEmptyFolders(
  { root }: Project,
  path: string,
  top: string | undefined,
): Promise<void> {
  for (
    let folder = posix.dirname(path);
    top && `${folder}/`.startsWith(`${top}/`);
    folder = posix.dirname(folder)
  ) {
    await rmdir(join(root, folder)).catch(() => {});
  }
}

async function weigh(
  { project, journal }: Desk,
  { place, from }: Plan,
): Promise<{ reason: string | false; bytes: number; obstacle: string | undefined }> {
  const contents = await checkContents(project, from ?? place, place);
  const bytes = from ? 0 : contents.bytes;
  const obstacle = await journal.obstacle(bytes);
  const loaded = [place, from].find((each) => each?.protection === 'loaded')?.path ?? contents.loaded;
  const reasons = [
    loaded && `${loaded} is code that this toolchain loads, so a change to it will run outside the sandbox.`,
    obstacle && `This change to ${place.path} cannot be undone: ${obstacle}.`,
  ];
  return { reason: reasons.filter(Boolean).join(' ') || false, bytes, obstacle };
}

/** A folder goes with all that is in it, so each entry is checked under its old name and its new one. */
async function checkContents(
  project: Project,
  source: Place,
  target: Place,
): Promise<{ bytes: number; loaded: string | undefined }> {
  const rules = await project.rules();
  const tops = new Set([source.path, target.path]);
  const files: string[] = [];
  let [count, bytes] = [0, source.stats?.isFile() ? source.stats.size : 0];
  let loaded: string | undefined;
  const visit: Parameters<typeof walk>[1] = (inner, kind) => {
    if (++count > MAX_FOLDER_ENTRIES) {
      throw new ToolError(`${source.path} holds more than ${MAX_FOLDER_ENTRIES} entries.`, {
        hint: 'Nothing was changed. Use run_command for this.',
      });
    }
    for (const top of tops) {
      const path = inner ? `${top}/${inner}` : top;
      const protection = rules(path, kind);
      assertAllowed(path, protection, 'replace');
      if (protection === 'loaded') loaded = path;
    }
    if (kind === 'file' && inner && source === target) files.push(inner);
    return true;
  };
  visit('', kindOf(source.stats));
  if (source.stats?.isDirectory()) await walk(source.real, visit);
  for (let at = 0; at < files.length; at += STATS_AT_ONCE) {
    const batch = files.slice(at, at + STATS_AT_ONCE).map((file) => statsOf(join(source.real, file)));
    for (const stats of await Promise.all(batch)) bytes += stats?.size ?? 0;
  }
  return { bytes, loaded };
}
