import { maskOf } from '../../core/mask.ts';
import type { Project } from '../project/project.ts';
import { Repository } from './repository.ts';

const MAX_COMMITS = 5000;
/** Each is looked for in the output, on the event loop. */
const MAX_LINES = 5000;
/** Keeps a command line within the Windows limit. */
const MAX_BLOBS = 400;
/** A shorter line, such as a brace, is in every file. */
const MIN_LINE_LENGTH = 8;
const NAME = /^(?:export )?["']?[\w.-]{1,64}["']?\s*[=:]\s*(?=[^=\s])/;
const BLOB_ID = /\b(?!0{40})[\da-f]{40,64}\b/g;

/**
 * The sandbox hides a protected file but not git's copies of it, which a plain `git log -p` prints. This gives
 * a function that masks the lines of those copies.
 */
export async function committedSecretsHider(
  project: Project,
  signal: AbortSignal,
): Promise<(output: string) => string> {
  const repository = await Repository.open(project, signal).catch(() => undefined);
  if (!repository) return (output) => output;
  const index = ['ls-files', '--stage', '--full-name', '--', ':/'];
  const history = [
    'log',
    '--all',
    `--max-count=${MAX_COMMITS}`,
    '--format=',
    '--raw',
    '--no-abbrev',
    '--no-renames',
    '--root',
  ];
  // What git cannot read here, as in a partial clone, it cannot print for the command either.
  const found = await Promise.all(
    [index, history].map((listing) => secretLines(repository, listing).catch(() => [])),
  );
  const lines = [...new Set(found.flat())].slice(0, MAX_LINES).sort((a, b) => b.length - a.length);
  return (output) =>
    lines.reduce(
      (text, line) => text.replaceAll(line, () => (NAME.exec(line)?.[0] ?? '') + maskOf('secret')),
      output,
    );
}

/** `listing` prints blob ids, a tab and a path on each line. */
async function secretLines(repository: Repository, listing: string[]): Promise<string[]> {
  const blobs = new Set<string>();
  for await (const batch of repository.stream(listing)) {
    for (const entry of batch) {
      const [ids = '', path] = entry.split('\t');
      if (!path || !repository.hides(path.replace(/^"|"$/g, ''))) continue;
      for (const [id] of ids.matchAll(BLOB_ID)) blobs.add(id);
    }
  }
  if (blobs.size === 0) return [];
  const everyLine = ['grep', '-h', '-I', '--no-line-number', '--no-column', '-E', '-e', '.'];
  return (await repository.list([...everyLine, ...[...blobs].slice(0, MAX_BLOBS), '--'], '\n', [0, 1]))
    .map((line) => line.trim())
    .filter((line) => line.length >= MIN_LINE_LENGTH && !/^[\w.-]+=$/.test(line));
}
