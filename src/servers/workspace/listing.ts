import { join, posix } from 'node:path';
import { ToolError } from '../../core/errors.ts';
import { pageOfLines } from '../project/page.ts';
import { isHidden, type Place, type Project } from '../project/project.ts';
import { kindOf, statsOf } from '../project/real-path.ts';
import { forEachInSlices, sortInSlices } from '../project/slices.ts';
import { entriesOf } from '../project/walk.ts';
import { TEMP_ENDING } from './atomic.ts';
import { nameFilter } from './glob.ts';
import { missing } from './open.ts';
import { listFiles } from './ripgrep.ts';

interface Paging {
  path: string;
  offset: number;
  limit: number;
}

export async function findFiles(
  project: Project,
  args: Paging & { pattern: string },
  signal: AbortSignal,
): Promise<string> {
  const { path: folder } = await folderAt(project, args.path);
  const wanted = nameFilter(args.pattern, folder, project.root);
  const { files, hidden } = await listFiles(project, signal, wanted, folder);
  const found =
    files.length > 0
      ? pageOfLines(files, 'files', args.offset, args.limit)
      : 'No files match. Ignored files are left out.';
  return hidden > 0 ? `${found}\n[Protected and not shown: ${hidden} more.]` : found;
}

export async function listDirectory(project: Project, { path, offset, limit }: Paging): Promise<string> {
  const place = await folderAt(project, path);
  const [lines, rules] = await Promise.all([namesIn(place.real), project.rules()]);
  if (lines.length === 0) return `${place.path} is empty.`;
  const describe = async (shown: string, index: number): Promise<void> => {
    const name = shown.replace(/\/$/, '');
    const stats = await statsOf(join(place.real, name));
    const kind = kindOf(stats);
    const isProtected = isHidden(rules(posix.join(place.path, name), kind));
    const remarks = [
      kind === 'link' && 'link',
      isProtected ? 'protected' : stats && kind === 'file' && `${stats.size} bytes`,
    ].filter(Boolean);
    if (remarks.length > 0) lines[offset + index] = `${shown} (${remarks.join(', ')})`;
  };
  await Promise.all(lines.slice(offset, offset + limit).map(describe));
  return pageOfLines(lines, 'entries', offset, limit);
}

/** Folders first, each with a closing slash. */
export async function namesIn(folder: string): Promise<string[]> {
  const [folders, files]: [string[], string[]] = [[], []];
  await forEachInSlices(await entriesOf(folder), (entry) => {
    if (entry.name.endsWith(TEMP_ENDING)) return;
    if (entry.isDirectory()) folders.push(`${entry.name}/`);
    else files.push(entry.name);
  });
  return (await sortInSlices(folders)).concat(await sortInSlices(files));
}

async function folderAt(project: Project, path: string): Promise<Place> {
  const place = await project.check(path, 'read');
  if (!place.stats) throw await missing(place);
  if (place.stats.isDirectory()) return place;
  throw new ToolError(`${place.path} is a file, not a folder.`, { hint: 'Read it with read_file.' });
}
