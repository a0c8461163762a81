import { ToolError } from '../../core/errors.ts';
import { MiB } from '../../core/limits.ts';
import { clip, LinePage } from '../project/page.ts';
import { KEY_LINES, KEY_START, keyHider } from '../project/private-keys.ts';
import { isHidden, type Project } from '../project/project.ts';
import { globFilter } from './glob.ts';
import { assertFile } from './open.ts';
import { onlyNames, ripgrep } from './ripgrep.ts';
import { BARE_CR_NOTE, formatOf, hasBareCr } from './text.ts';

interface Search {
  pattern: string;
  file_pattern?: string | undefined;
  path: string;
  regex: boolean;
  caseSensitive: boolean;
  context: number;
  limit: number;
  encoding?: string | undefined;
}

interface Hit {
  path: string;
  line: number;
  /** Where the match starts, in bytes from 1. A line of context has none. */
  column: number | undefined;
  text: string;
}

const LINE_WIDTH = 300;
const MAX_LINE_BYTES = MiB;
/** Bounds the memory that very long lines take before they are clipped. */
const MAX_HELD_CHARACTERS = 16 * MiB;
/** Keeps a command line within the Windows limit. */
const FILES_AT_ONCE = 100;
const NOT_ASCII = /[^\0-\x7f]/;
const HIT = /^\.\/([^\0]*)\0(\d+)(?::(\d+):|-)(.*?)\r?$/s;

export async function searchFiles(project: Project, search: Search, signal: AbortSignal): Promise<string> {
  const place = await project.check(search.path, 'read');
  if (!place.stats?.isDirectory()) await assertFile(place);
  const encoding = search.encoding
    ? [`--encoding=${formatOf(Buffer.from('text'), search.encoding)?.encoding}`]
    : [];
  const { hits, isCut } = await findHits(project, { ...search, path: place.path }, encoding, signal);
  const unread = encodingNote(search, hits);
  if (hits.length === 0) {
    const literal =
      !search.regex && /[|*^$\\]/.test(search.pattern)
        ? ' The pattern is literal unless you pass regex.'
        : '';
    return `No matches. Ignored, protected and binary files are not searched.${literal}${unread && `\n${unread}`}`;
  }

  const hideKeys = keyHider(await textAfterKeyStarts(project, hits, encoding, signal));
  const page = new LinePage();
  hits.sort((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1));
  const fits = hits.every((hit) => page.add(show(hit, hideKeys)));
  const note = '[Cut: there are more matches. Narrow the search with file_pattern or path, or raise limit.]';
  const notes = [page.lines.some(hasBareCr) && BARE_CR_NOTE, unread, (isCut || !fits) && note];
  return [...page.lines, ...notes.filter(Boolean)].join('\n');
}

/** One search reads all files in one encoding, which matters only for text that is not ASCII. */
function encodingNote({ pattern, regex, encoding }: Search, hits: Hit[]): string {
  const isAscii = !NOT_ASCII.test(pattern) && !(regex && /\\[pux]/i.test(pattern));
  if (!encoding) {
    return isAscii
      ? ''
      : '[Files were read as UTF-8. If some are GBK, search again with the "encoding" gb18030.]';
  }
  return isAscii && !hits.some(({ text }) => NOT_ASCII.test(text))
    ? ''
    : `[Files were read as ${encoding}, so text in UTF-8 files is missed or garbled. For those, leave out "encoding".]`;
}

async function findHits(
  project: Project,
  search: Search,
  encoding: string[],
  signal: AbortSignal,
): Promise<{ hits: Hit[]; isCut: boolean }> {
  const rules = await project.rules();
  const wanted = search.file_pattern ? globFilter(search.file_pattern, search.path, project.root) : undefined;
  const spellings = new Set([
    search.pattern,
    ...(search.regex ? [] : ['NFC', 'NFD'].map((form) => search.pattern.normalize(form))),
  ]);
  const options = [
    ...['--null', '--with-filename', '--no-heading', '--line-number', '--column', '--crlf'],
    ...[`--max-columns=${MAX_LINE_BYTES}`, '--max-columns-preview', `--max-count=${search.limit + 1}`],
    `--context=${search.context}`,
    search.caseSensitive ? '--case-sensitive' : '--ignore-case',
    ...(search.regex ? [] : ['--fixed-strings']),
    ...encoding,
    ...onlyNames(wanted),
    ...[...spellings].flatMap((pattern) => ['--regexp', pattern]),
  ];
  const hits: Hit[] = [];
  let [matches, held] = [0, 0];
  for await (const lines of ripgrep(project, options, [search.path], signal)) {
    for (const printed of lines) {
      const [, path, line, column, text = ''] = HIT.exec(printed) ?? [];
      if (path === undefined || wanted?.matches(path) === false || isHidden(rules(path))) continue;
      held += text.length;
      if ((column && ++matches > search.limit) || held > MAX_HELD_CHARACTERS) return { hits, isCut: true };
      hits.push({ path, line: Number(line), column: column ? Number(column) : undefined, text });
    }
  }
  return { hits, isCut: false };
}

async function textAfterKeyStarts(
  project: Project,
  hits: Hit[],
  encoding: string[],
  signal: AbortSignal,
): Promise<string> {
  const paths = [...new Set(hits.map(({ path }) => path))];
  const options = [
    '--no-filename',
    '--text',
    `--after-context=${KEY_LINES}`,
    ...encoding,
    '--regexp',
    KEY_START,
  ];
  let text = '';
  for (let at = 0; at < paths.length; at += FILES_AT_ONCE) {
    for await (const lines of ripgrep(project, options, paths.slice(at, at + FILES_AT_ONCE), signal)) {
      text += `${lines.join('\n')}\n`;
      if (text.length <= MAX_HELD_CHARACTERS) continue;
      throw new ToolError('The files that match hold too much text around private keys to mask them.', {
        hint: 'Leave out dumps and bundles with file_pattern or path, or read them with read_file.',
        code: 'too_large',
      });
    }
  }
  return text;
}

function show({ path, line, column, text }: Hit, hideKeys: (piece: string) => string): string {
  const focus =
    column && text.length > LINE_WIDTH ? Buffer.from(text).toString('utf8', 0, column - 1).length : 0;
  const shown = hideKeys(clip(text, LINE_WIDTH, focus));
  const readable = shown.includes('\ufffd')
    ? '[This line is not UTF-8. Pass the "encoding", such as gb18030.]'
    : shown;
  return column ? `${path}:${line}:${readable}` : `${path}-${line}-${readable}`;
}
