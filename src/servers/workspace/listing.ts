import type { Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join, posix } from 'node:path';
import { ToolError } from '../../core/errors.ts';
import { PAGE_BYTES, pageOfLines } from '../project/page.ts';
import { isHidden, type Place, type Project } from '../project/project.ts';
import { fold } from '../project/protection.ts';
import { kindOf, statsOf } from '../project/real-path.ts';
import { TEMP_ENDING } from './atomic.ts';
import { missing } from './open.ts';
import { globMatcher, listFiles } from './ripgrep.ts';

interface Paging {
  path: string;
  offset: number;
  limit: number;
}

const TREE_LEVELS = 4;
const TREE_SKIPS = ['node_modules', '__pycache__'];
const MAX_TREE_CHILDREN = 200;

export async function findFiles(
  project: Project,
  args: Paging & { pattern: string },
  signal: AbortSignal,
): Promise<string> {
  const { path: folder } = await folderAt(project, args.path);
  const isBareWord = !/[*?[{/\\]/.test(args.pattern);
  const part = fold(args.pattern.trim());
  const wanted = isBareWord
    ? (path: string) => fold(path.slice(path.lastIndexOf('/') + 1)).includes(part)
    : globMatcher(args.pattern, folder, project.root);
  const { files, hidden } = await listFiles(project, { folder, wanted }, signal);
  const found =
    files.length > 0
      ? pageOfLines(files, 'files', args.offset, args.limit)
      : 'No files match. Ignored files are left out.';
  return hidden > 0 ? `${found}\n[Protected and not shown: ${hidden} more.]` : found;
}

export async function listDirectory(project: Project, { path, offset, limit }: Paging): Promise<string> {
  const place = await folderAt(project, path);
  const [entries, rules] = await Promise.all([entriesOf(place.real), project.rules()]);
  if (entries.length === 0) return `${place.path} is empty.`;
  const lines = entries.map(({ name }) => name);
  const describe = async (entry: Dirent, index: number): Promise<void> => {
    const kind = kindOf(entry);
    const isProtected = isHidden(rules(posix.join(place.path, entry.name), kind));
    const size =
      kind === 'file' && !isProtected ? (await statsOf(join(place.real, entry.name)))?.size : undefined;
    const remarks = [
      kind === 'link' && 'link',
      isProtected && 'protected',
      size !== undefined && `${size} bytes`,
    ];
    const remark = remarks.filter(Boolean).join(', ');
    lines[offset + index] = `${entry.name}${kind === 'folder' ? '/' : ''}${remark && ` (${remark})`}`;
  };
  await Promise.all(entries.slice(offset, offset + limit).map(describe));
  return pageOfLines(lines, 'entries', offset, limit);
}

/** The top levels of the project as indented text, and the folders whose entries it shows. */
export async function tree(
  project: Project,
  signal: AbortSignal,
): Promise<{ text: string; folders: string[] }> {
  const options = TREE_SKIPS.map((name) => `--glob=!${name}`);
  const [{ files }, rules] = await Promise.all([listFiles(project, { options }, signal), project.rules()]);
  const visible = new Set<string>();
  for (const file of files) {
    for (let path = file; path !== '.' && !visible.has(path); path = posix.dirname(path)) visible.add(path);
  }
  const isShown = async (path: string, entry: Dirent): Promise<boolean> => {
    if (visible.has(path)) return true;
    // ripgrep lists files, so it knows nothing of an empty folder.
    const mayBeEmpty =
      entry.isDirectory() && !TREE_SKIPS.includes(entry.name) && !isHidden(rules(path, 'folder'));
    return mayBeEmpty && (await readdir(join(project.root, path)).catch(() => [''])).length === 0;
  };

  // Level by level, so that what is cut from a large project is its depth.
  const children = new Map<string, string[]>();
  const queue = [{ folder: '.', level: 1 }];
  let room = PAGE_BYTES;
  for (const { folder, level } of queue) {
    if (room <= 0) break;
    const names: string[] = [];
    for (const entry of await entriesOf(join(project.root, folder)).catch(() => [])) {
      if (await isShown(posix.join(folder, entry.name), entry))
        names.push(entry.name + (entry.isDirectory() ? '/' : ''));
    }
    const kept = names.slice(0, MAX_TREE_CHILDREN);
    for (const name of kept) {
      room -= Buffer.byteLength(name) + 2 * level + 1;
      if (name.endsWith('/') && level < TREE_LEVELS)
        queue.push({ folder: posix.join(folder, name.slice(0, -1)), level: level + 1 });
    }
    children.set(
      folder,
      names.length > kept.length ? [...kept, `… and ${names.length - kept.length} more`] : kept,
    );
  }
  const draw = (folder: string, indent: string): string[] =>
    (children.get(folder) ?? []).flatMap((name) => [
      indent + name,
      ...(name.endsWith('/') ? draw(posix.join(folder, name.slice(0, -1)), `${indent}  `) : []),
    ]);
  const note =
    children.size < queue.length
      ? ['[Cut: some folders are not opened. Use list_directory or find_files.]']
      : [];
  return {
    text: [`${basename(project.root)}/`, ...draw('.', '  '), ...note].join('\n'),
    folders: [...children.keys()],
  };
}

/** Folders first, then by name. */
async function entriesOf(folder: string): Promise<Dirent[]> {
  return (await readdir(folder, { withFileTypes: true }))
    .filter(({ name }) => !name.endsWith(TEMP_ENDING))
    .sort((a, b) => Number(b.isDirectory()) - Number(a.isDirectory()) || (a.name < b.name ? -1 : 1));
}

async function folderAt(project: Project, path: string): Promise<Place> {
  const place = await project.check(path, 'read');
  if (!place.stats) throw await missing(place);
  if (place.stats.isDirectory()) return place;
  throw new ToolError(`${place.path} is a file, not a folder.`, { hint: 'Read it with read_file.' });
}
