import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import { UsageError } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import type { Path } from '../toolchain/config/document.ts';
import { keepingLast, placeIn } from '../toolchain/config/text.ts';
import { cut, type Format, indentAt, lineEndOf, splice } from './format.ts';

/** A table's header or a `key = value`, with its whole path. */
interface Statement {
  path: Path;
  node: AST.TOMLTable | AST.TOMLKeyValue;
}

const treeOf = keepingLast((text) => parseTOML(text));

export const toml: Format = {
  maxMiB: 1,
  check(file, text) {
    try {
      treeOf(text);
    } catch (cause) {
      if (!(cause instanceof ParseError)) throw new UsageError(`${file} is nested too deeply.`, { cause });
      const line = text.split(/\r\n?|\n/)[cause.lineNumber - 1] ?? '';
      throw new UsageError(`${placeIn(file, text, cause.index)}: This is not TOML: ${cause.message}.`, {
        hint: /\r(?!\n)/.test(text) ? 'Its lines end in CR alone. Save it with LF or CRLF.' : hintFor(line),
      });
    }
  },
  parse: (text) => getStaticTOMLValue(treeOf(text)),
  offsetOf: (text, path) => within(text, path)[0]?.node.range[0],
  set(text, path, value) {
    const old = within(text, path).find((statement) => statement.path.length === path.length)?.node;
    if (old?.type === 'TOMLKeyValue') return splice(text, ...old.value.range, write(value));
    const rest = toml.remove(text, path);
    const eol = lineEndOf(text);
    const table = within(rest, path.slice(0, -1)).find((each) => each.path.length === path.length - 1)?.node;
    if (path.length > 2) {
      const [key = '', name = '', member = ''] = path;
      // An entry in { } or in dotted keys is written anew.
      if (table?.type !== 'TOMLTable')
        return toml.set(text, [key, name], { ...Object(toml.parse(text)[key])[name], [member]: value });
      const end = table.range[1] + rest.slice(table.range[1]).search(/[\r\n]|$/);
      const indent = indentAt(rest, (table.body.at(-1) ?? table).range[0]);
      return splice(rest, end, end, eol + indent + writePair([member, value]));
    }
    const lines = [
      `[${path.map(writeKey).join('.')}]`,
      ...Object.entries(value as object).map(writePair),
      '',
    ];
    return `${rest}${rest && (rest.endsWith('\n') ? eol : eol + eol)}${lines.join(eol)}`;
  },
  remove(text, path) {
    return within(text, path).reduceRight((rest, { node }) => {
      if (node.type === 'TOMLKeyValue') return cut(rest, ...node.range);
      // The blank line above a table goes with it.
      const start = node.range[0];
      const blank = /(?<=\n)\r?\n$/.exec(rest.slice(0, start))?.[0].length ?? 0;
      const end = rest.indexOf(']', node.key.range[1]) + (node.kind === 'array' ? 2 : 1);
      return cut(rest, start - blank, end);
    }, text);
  },
};

function hintFor(line: string): string | undefined {
  if (/[，：＝“”‘’【】［］\u3000\u00a0]/.test(line))
    return 'The line has full-width or curly punctuation, or a non-breaking space. Use plain ASCII.';
  if (line.startsWith('```')) return 'That is a Markdown fence. Remove both fence lines.';
  if (/"[^"]*\\/.test(line))
    return `A single backslash in double quotes starts an escape. Use single quotes, as in 'C:\\tools'.`;
  return /^\s*\/\//.test(line) ? 'A comment starts with #.' : undefined;
}

function within(text: string, start: Path): Statement[] {
  const pair = (node: AST.TOMLKeyValue, table: Path = []): Statement => ({
    node,
    path: [...table, ...getStaticTOMLValue(node.key)],
  });
  return treeOf(text)
    .body[0].body.flatMap((node) =>
      node.type === 'TOMLKeyValue'
        ? [pair(node)]
        : [{ node, path: node.resolvedKey }, ...node.body.map((each) => pair(each, node.resolvedKey))],
    )
    .filter(({ path }) => start.every((step, index) => path[index] === step));
}

function writePair([key, value]: [string, unknown]): string {
  return `${writeKey(key)} = ${write(value)}`;
}

function writeKey(key: string): string {
  return /^[\w-]+$/.test(key) ? key : write(key);
}

function write(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(write).join(', ')}]`;
  if (isObject(value)) return `{ ${Object.entries(value).map(writePair).join(', ')} }`;
  return JSON.stringify(value).replaceAll('\x7f', '\\u007f');
}
