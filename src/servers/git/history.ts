import { ToolError } from '../../core/errors.ts';
import { clip, LinePage } from '../project/page.ts';
import { KEY_LINES, KEY_START, keyHider } from '../project/private-keys.ts';
import { forEachInSlices } from '../project/slices.ts';
import type { Repository } from './repository.ts';

interface DiffArguments {
  path?: string | undefined;
  stat: boolean;
  offset: number;
}

/** No program is run to compare or convert, and nothing above the root or inside a submodule is shown. */
const DIFF = [
  'diff',
  '--no-ext-diff',
  '--no-textconv',
  '--no-color',
  '--relative',
  '--find-renames',
  '--submodule=short',
  '--ignore-submodules=dirty',
];
const FILE_HEADER = 'diff --git ';
const LINE_WIDTH = 2000;
const MAX_NAMED_FILES = 100;
const NOT_UTF8 = '[This line is not UTF-8. Read the file with read_file and its "encoding".]';

export async function diff(
  repository: Repository,
  args: DiffArguments & { staged: boolean; ref?: string | undefined },
): Promise<string> {
  const range = args.ref ? await repository.range(args.ref) : undefined;
  const sides = [...(args.staged ? ['--cached'] : []), ...(range ? [range] : [])];
  const commits = range?.split(/\.+/) ?? [];
  if (range?.includes('...')) commits.push(...(await repository.list(['merge-base', ...commits])));
  const head = await repository.find('HEAD');
  // Where either side may be: the work tree, the index, or commits.
  const versions = [[], ['--cached'], [...commits, ...(head ? [head] : [])]];
  // During a merge git would print a combined diff, whose paths are not relative to the root.
  const compared = sides.length > 0 ? sides : ['--ours'];
  const shown = await changes(repository, { sides: compared, versions, intro: [] }, args);
  return (
    shown ||
    (sides.length > 0
      ? 'No differences.'
      : 'No unstaged changes. For staged ones pass staged; git_status lists new files.')
  );
}

export async function show(repository: Repository, args: DiffArguments & { ref: string }): Promise<string> {
  const [, ref = args.ref, file] = /^([^:{]+):(.+)$/s.exec(args.ref) ?? [];
  const id = await repository.commit(ref);
  if (file !== undefined) return showFile(repository, id, file, args.offset);
  const format = '--format=commit %H%nAuthor: %an <%ae>%nDate: %aI%n%n%w(0,4,4)%B';
  const [intro, parent] = await Promise.all([
    repository.list(['log', '-1', format, id, '--']),
    repository.find(`${id}^`),
  ]);
  const base = parent ?? (await repository.emptyTree());
  return changes(repository, { sides: [base, id], versions: [[base, id]], intro }, args);
}

export async function log(
  repository: Repository,
  args: { ref?: string | undefined; path?: string | undefined; limit: number; offset: number },
): Promise<string> {
  if (!args.ref && !(await repository.find('HEAD'))) return 'There are no commits yet.';
  const range = await repository.range(args.ref || 'HEAD');
  const paths = args.path || repository.prefix ? [await repository.pathspec(args.path || '.')] : [];
  const options = ['--format=%h %as %an: %s', `--skip=${args.offset}`, `--max-count=${args.limit + 1}`];
  const lines = await repository.list(['log', ...options, range, '--', ...paths]);
  const page = new LinePage();
  lines.slice(0, args.limit).every((line) => page.add(clip(line, 300)));
  return (
    withNote(page.lines, lines.length > page.lines.length && `offset ${args.offset + page.lines.length}`) ||
    'No commits match.'
  );
}

export async function blame(
  repository: Repository,
  args: { path: string; ref?: string | undefined; offset: number; limit: number },
): Promise<string> {
  const { path } = await repository.project.check(args.path, 'read');
  const version = args.ref ? [await repository.commit(args.ref)] : [];
  for (const commit of version) await repository.assertShown(commit, path);
  const hideKeys = await keysIn(repository, [version], [`:(literal)${path}`]);
  const options = [
    '--line-porcelain',
    '--no-textconv',
    '--ignore-revs-file=',
    `-L${args.offset},+${args.limit + 1}`,
  ];
  const page = new LinePage();
  const fields = new Map<string, string>();
  let commit: string | undefined;
  for await (const batch of repository.stream(['blame', ...options, ...version, '--', `./${path}`])) {
    for (const line of batch) {
      if (!line.startsWith('\t')) {
        commit ??= line.slice(0, 8);
        fields.set(line.split(' ', 1)[0] as string, line.slice(line.indexOf(' ') + 1));
        continue;
      }
      const number = args.offset + page.lines.length;
      const origin = /^0+$/.test(commit ?? '')
        ? 'not committed'
        : `${commit} ${authorDate(fields)} ${fields.get('author')}`;
      const fits =
        page.lines.length < args.limit &&
        page.add(`${number} (${origin}) ${hideKeys(readable(line.slice(1)))}`);
      if (!fits) return withNote(page.lines, `offset ${number}`);
      commit = undefined;
    }
  }
  return page.lines.join('\n') || 'The file is empty.';
}

/** The day on the author's own clock, as git_log gives it. */
function authorDate(fields: Map<string, string>): string {
  const zone = Number(fields.get('author-tz'));
  const seconds = Number(fields.get('author-time')) + Math.trunc(zone / 100) * 3600 + (zone % 100) * 60;
  return new Date(seconds * 1000).toJSON()?.slice(0, 10);
}

async function showFile(repository: Repository, id: string, file: string, offset: number): Promise<string> {
  const path = await repository.pathspec(file);
  await repository.assertShown(id, path.slice('./'.length));
  const hideKeys = await keysIn(repository, [[id]], [`:(literal)${path}`]);
  const { lines, next } = await pageOf([repository.stream(['cat-file', 'blob', `${id}:${path}`])], offset);
  if (lines.some((line) => line.includes('\0')))
    return `${file} is a binary or UTF-16 file, which git does not show.`;
  return withNote(lines.map(hideKeys), next) || 'The file is empty.';
}

/** A page of a diff. It is listed first, so that a protected file is left out under either of its names. */
async function changes(
  repository: Repository,
  { sides, versions, intro }: { sides: string[]; versions: string[][]; intro: string[] },
  { path, stat, offset }: DiffArguments,
): Promise<string> {
  const scope = await repository.pathspec(path || '.');
  const hidden: string[] = [];
  let hasShown = false;
  await forEachInSlices(
    await repository.changedFiles(DIFF, [...sides, '--', scope]),
    ({ names, isSecret }) => {
      if (isSecret || names.some((name) => repository.hides(name))) hidden.push(...names);
      else hasShown = true;
    },
  );
  // A name that is not UTF-8 cannot be passed back to git, so its odd bytes become wildcards.
  const exclusions = hidden.map(
    (name) => `:(exclude)${name.replace(/[*?[\\]/g, '\\$&').replaceAll('\ufffd', '*')}`,
  );
  const style = stat ? ['--numstat'] : ['--src-prefix=a/', '--dst-prefix=b/'];
  const body = hasShown ? [repository.stream([...DIFF, ...style, ...sides, '--', scope, ...exclusions])] : [];
  const notes =
    hidden.length > 0
      ? [`[Protected, so not shown: ${clip([...new Set(hidden)].join(', '), LINE_WIDTH)}]`]
      : [];
  const { lines, next, header } = await pageOf([[[...intro, ...notes]], ...body], offset);
  if (stat || !hasShown) return withNote(lines, next);
  const headers = [header, ...lines].filter((line) => line.startsWith(FILE_HEADER));
  return withNote(lines.map(await keysIn(repository, versions, filesOf(headers) ?? [scope])), next);
}

/** Pathspecs for the files in these headers of a diff, unless they are many or a name cannot be read exactly. */
function filesOf(headers: string[]): string[] | undefined {
  const pairs = headers.map((header) => header.slice(`${FILE_HEADER}a/`.length).split(' b/'));
  const isPlain = pairs.every((pair) => pair.length === 2) && !/["\ufffd…]/.test(headers.join());
  if (!isPlain || pairs.length === 0 || pairs.length > MAX_NAMED_FILES) return undefined;
  return [...new Set(pairs.flat())].map((name) => `:(literal)${name}`);
}

/** Masks the lines of the private keys that these versions of these files hold. */
async function keysIn(
  repository: Repository,
  versions: string[][],
  pathspecs: string[],
): Promise<(piece: string) => string> {
  const options = [
    '-h',
    '-I',
    '--no-color',
    '--no-line-number',
    '--no-column',
    '--no-textconv',
    `-A${KEY_LINES}`,
    '-E',
    '-e',
    KEY_START,
  ];
  const found = await Promise.all(
    versions.map((version) =>
      repository.list(['grep', ...options, ...version, '--', ...pathspecs], { okCodes: [0, 1] }),
    ),
  );
  return keyHider(found.flat().join('\n'));
}

/** Stops git once the page is full. `header` starts the last file of a diff before the page. */
async function pageOf(
  sources: (AsyncIterable<string[]> | string[][])[],
  offset: number,
): Promise<{ lines: string[]; next: string | false; header: string }> {
  const page = new LinePage();
  let [seen, header] = [0, ''];
  for (const source of sources) {
    for await (const batch of source) {
      for (const line of batch) {
        if (seen++ < offset) header = line.startsWith(FILE_HEADER) ? line : header;
        else if (!page.add(readable(line))) return { lines: page.lines, next: `offset ${seen - 1}`, header };
      }
    }
  }
  if (offset > 0 && offset >= seen)
    throw new ToolError(`There are only ${seen} lines.`, { hint: 'Use a smaller offset.' });
  return { lines: page.lines, next: false, header };
}

function readable(line: string): string {
  if (!line.includes('\ufffd') || line.includes('\0') || line.startsWith(FILE_HEADER))
    return clip(line, LINE_WIDTH);
  return `${/^(?:[-+ ]|@@.*?@@ )/.exec(line)?.[0] ?? ''}${NOT_UTF8}`;
}

function withNote(lines: string[], next: string | false): string {
  return [...lines, ...(next ? [`[Cut: for more, pass ${next}.]`] : [])].join('\n');
}
