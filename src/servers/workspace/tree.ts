import { readdir } from 'node:fs/promises';
import { basename, join, posix } from 'node:path';
import { PAGE_BYTES } from '../project/page.ts';
import { isHidden, type Project, type Rules } from '../project/project.ts';
import { filterInSlices } from '../project/slices.ts';
import { namesIn } from './listing.ts';
import { ripgrep } from './ripgrep.ts';

const LEVELS = 4;
const TOP_LEVELS = new RegExp(`^(?:[^/]+/?){1,${LEVELS}}`);
const SKIPPED = ['node_modules', '__pycache__'];
const MAX_CHILDREN = 200;

/** The top levels of the project as indented text, and the folders whose entries it shows. */
export async function tree(
  project: Project,
  signal: AbortSignal,
): Promise<{ text: string; folders: string[] }> {
  const rules = await project.rules();
  const visible = await visiblePaths(project, rules, signal);

  async function shownIn(folder: string): Promise<string[]> {
    const names = await namesIn(join(project.root, folder)).catch(() => []);
    // ripgrep lists files, so it knows nothing of an empty folder.
    const empty = new Set<string>();
    for (const name of await filterInSlices(
      names,
      (each) => each.endsWith('/') && !visible.has(folder + each),
    )) {
      const path = folder + name.slice(0, -1);
      if (SKIPPED.includes(basename(path)) || isHidden(rules(path, 'folder'))) continue;
      if ((await readdir(join(project.root, path)).catch(() => [''])).length === 0) empty.add(name);
    }
    return filterInSlices(names, (name) => visible.has(folder + name) || empty.has(name));
  }

  // Level by level, so that what is cut from a large project is its depth. A folder's path ends in a slash.
  const children = new Map<string, string[]>();
  const queue = [{ folder: '', level: 1 }];
  let room = PAGE_BYTES;
  for (const { folder, level } of queue) {
    if (room <= 0) break;
    const names = await shownIn(folder);
    const kept = names.slice(0, MAX_CHILDREN);
    for (const name of kept) {
      room -= Buffer.byteLength(name) + 2 * level + 1;
      if (name.endsWith('/') && level < LEVELS) queue.push({ folder: folder + name, level: level + 1 });
    }
    children.set(
      folder,
      names.length > kept.length ? [...kept, `… and ${names.length - kept.length} more`] : kept,
    );
  }
  const draw = (folder: string, indent: string): string[] =>
    (children.get(folder) ?? []).flatMap((name) => [indent + name, ...draw(folder + name, `${indent}  `)]);
  const lines = [`${basename(project.root)}/`, ...draw('', '  ')];
  if (children.size < queue.length)
    lines.push('[Cut: some folders are not opened. Use list_directory or find_files.]');
  return { text: lines.join('\n'), folders: [...children.keys()] };
}

/** The files of the top levels that are neither ignored nor protected, and the folders that have such a file. */
async function visiblePaths(project: Project, rules: Rules, signal: AbortSignal): Promise<Set<string>> {
  const visible = new Set<string>();
  const options = ['--files', ...SKIPPED.map((name) => `--glob=!${name}`)];
  for await (const lines of ripgrep(project, options, ['.'], signal)) {
    for (const file of lines.map((line) => line.slice('./'.length))) {
      let path = TOP_LEVELS.exec(file)?.[0] ?? file;
      if (visible.has(path) || isHidden(rules(file))) continue;
      for (; path !== './' && !visible.has(path); path = `${posix.dirname(path)}/`) visible.add(path);
    }
  }
  return visible;
}
