import { type FSWatcher, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Resource } from '@modelcontextprotocol/server';
import type { Watch } from '../../author/index.ts';
import { type Page, pageOf } from '../../core/paging.ts';
import type { Project } from '../project/project.ts';
import { fold } from '../project/protection.ts';
import { statsOf } from '../project/real-path.ts';
import { forEachInSlices } from '../project/slices.ts';
import { typeByName } from './mime.ts';
import { listFiles } from './ripgrep.ts';
import { tree } from './tree.ts';
import { fileUri } from './uri.ts';

const SETTLE_MS = 100;
const MAX_WATCHED_FOLDERS = 500;
const LISTING_KEPT_MS = 10_000;
/** The listing that is being paged through, so that its pages fit together and the files are listed once. */
const listings = new WeakMap<Project, { files: string[]; expiry: NodeJS.Timeout }>();

export async function listResources(
  project: Project,
  cursor: string | undefined,
  signal: AbortSignal,
): Promise<Page<Resource>> {
  const files = (cursor && listings.get(project)?.files) || (await listFiles(project, signal)).files;
  const page = pageOf(files, cursor);
  clearTimeout(listings.get(project)?.expiry);
  listings.set(project, {
    files,
    expiry: setTimeout(() => listings.delete(project), LISTING_KEPT_MS).unref(),
  });
  const items = page.items.map((path) => {
    const mimeType = typeByName(path);
    return { uri: fileUri(path), name: path, ...(mimeType && { mimeType }) };
  });
  return { ...page, items };
}

/** Paths that start with what was typed, and then those that hold it. */
export async function completePath(project: Project, typed: string, signal: AbortSignal): Promise<string[]> {
  const part = fold(typed.replaceAll('\\', '/').replace(/^\.\//, ''));
  const { files } = await listFiles(project, signal, {
    matches: (path) => fold(path).includes(part),
    parts: [''],
  });
  const [starting, holding]: [string[], string[]] = [[], []];
  await forEachInSlices(files, (path) => (fold(path).startsWith(part) ? starting : holding).push(path));
  return starting.concat(holding);
}

/** Watches the folder, since editors save by renaming a new file over the old one. */
export async function watchFile(project: Project, path: string, subscription: Watch): Promise<void> {
  const { real } = await project.check(path, 'read');
  await keepWatching(subscription, async () => {
    let entry = real;
    while (!(await statsOf(dirname(entry)))) entry = dirname(entry);
    const stats = await statsOf(real);
    return {
      state: `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`,
      folders: [dirname(entry)],
      name: basename(entry),
    };
  });
}

export function watchTree(project: Project, subscription: Watch): Promise<void> {
  return keepWatching(subscription, async () => {
    const { text, folders } = await tree(project, subscription.signal);
    return {
      state: text,
      folders: folders.slice(0, MAX_WATCHED_FOLDERS).map((folder) => join(project.root, folder)),
    };
  });
}

/**
 * Looks again after each burst of events, and reports when the state differs. `name` narrows the events to
 * one entry.
 */
async function keepWatching(
  { signal, changed }: Watch,
  look: () => Promise<{ state: string; folders: string[]; name?: string }>,
): Promise<void> {
  let seen = await look();
  let watchers: FSWatcher[] = [];
  let isDue = false;
  let turn = Promise.resolve();

  function lookSoon(): void {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      turn = turn.then(lookAgain).catch(() => {});
    }, SETTLE_MS).unref();
  }

  async function lookAgain(): Promise<void> {
    isDue = false;
    const before = seen;
    seen = await look();
    arm();
    if (seen.state !== before.state) changed();
    // A new folder may have been filled before it was watched.
    if (String(seen.folders) !== String(before.folders)) lookSoon();
  }

  function arm(): void {
    const old = watchers;
    watchers = seen.folders.flatMap((folder) => {
      const onEvent = (event: string, name: string | null): void => {
        const isWanted = seen.name
          ? !name || [seen.name, basename(folder)].map(fold).includes(fold(name))
          : event === 'rename' || name === '.gitignore';
        if (isWanted) lookSoon();
      };
      try {
        return watch(folder, { signal, persistent: false }, onEvent).on('error', lookSoon);
      } catch {
        // It has just been removed, which its parent reports.
        return [];
      }
    });
    for (const watcher of old) watcher.close();
  }

  arm();
  lookSoon();
}
