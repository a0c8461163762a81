import { findNodeAtLocation, type Node, type ParseError, parse, stripComments, visit } from 'jsonc-parser';
import { Document, type Path, treeOf } from '../toolchain/config/document.ts';
import { keepingLast } from '../toolchain/config/text.ts';
import { cut, type Format, indentAt, lineEndOf, splice } from './format.ts';

const LENIENT = { allowTrailingComma: true, allowEmptyContent: true };
const UP_TO_COMMA = /^(?:\s|\/\/[^\r\n]*[\r\n]|\/\*(?:(?!\*\/).)*\*\/)*,/s;

// The parser's own `modify` reformats neighbouring lines, and drops the comments beside what it removes.
export const json: Format = {
  // Claude Code keeps its history in the same file.
  maxMiB: 16,
  check(file, text, key) {
    const isBlank = !text.startsWith('{') && stripComments(text).trim() === '';
    if (!isBlank) new Document(file).pick([key]);
  },
  parse: keepingLast((text) => {
    const errors: ParseError[] = [];
    const value = parse(text, errors, LENIENT);
    if (errors.length > 0) throw new SyntaxError('The text is not JSON.');
    return value ?? {};
  }),
  offsetOf(text, path) {
    const node = nodeAt(text, path);
    return (node?.parent?.type === 'property' ? node.parent : node)?.offset;
  },
  set,
  remove(text, path) {
    const property = nodeAt(text, path)?.parent;
    const parent = property?.parent;
    const siblings = parent?.children;
    if (!property || !parent || !siblings) return text;
    const end = endOf(property);
    const own = commaAfter(text, property);
    const previous = siblings[siblings.indexOf(property) - 1];
    const earlier = own === undefined && previous ? commaAfter(text, previous) : undefined;
    let result = cut(own === undefined ? text : splice(text, own, own + 1), property.offset, end);
    if (earlier !== undefined) result = cut(result, earlier, earlier + 1);
    const parentEnd = endOf(parent) - (text.length - result.length);
    const isEmpty = result.slice(parent.offset + 1, parentEnd - 1).trim() === '';
    return isEmpty ? splice(result, parent.offset, parentEnd, '{}') : result;
  },
};

/** Where the text first has a comment and a trailing comma, which plain JSON does not. */
export function extensionsIn(text: string): { comment?: number; 'trailing comma'?: number } {
  const found: ReturnType<typeof extensionsIn> = {};
  let comma: number | undefined;
  visit(text, {
    onComment(offset) {
      found.comment ??= offset;
    },
    onSeparator(separator, offset) {
      if (separator === ',') comma = offset;
    },
    onError() {
      found['trailing comma'] ??= comma;
    },
  });
  return found;
}

function set(text: string, path: string[], value: unknown): string {
  const eol = lineEndOf(text);
  const root = nodeAt(text, []);
  if (!root) return set(`${text.trim() && text.trimEnd() + eol}{}${eol}`, path, value);
  const [first] = root.children ?? [];
  const isOneLine = first !== undefined && !/[\r\n]/.test(text.slice(root.offset, endOf(root)));
  const step = isOneLine ? '' : (first && indentAt(text, first.offset)) || '  ';
  const write = (indent: string): string => JSON.stringify(value, null, step).replaceAll('\n', eol + indent);

  const old = nodeAt(text, path);
  if (old) return splice(text, old.offset, endOf(old), write(indentAt(text, old.offset)));
  const name = path.at(-1) as string;
  const parent = nodeAt(text, path.slice(0, -1));
  if (parent?.type !== 'object') return set(text, path.slice(0, -1), { [name]: value });

  const last = parent.children?.at(-1);
  const outer = indentAt(text, parent.offset);
  const indent =
    last && indentAt(text, last.offset).length > outer.length ? indentAt(text, last.offset) : outer + step;
  const hasTrailingComma = last !== undefined && commaAfter(text, last) !== undefined;
  const close = endOf(parent) - 1;
  const at = text.slice(0, close).trimEnd().length;
  const member = `${JSON.stringify(name)}:${step && ' '}${write(indent)}${hasTrailingComma ? ',' : ''}`;
  const gap = text.slice(at, close);
  const lines = isOneLine ? member + gap : eol + indent + member + (/[\r\n]/.test(gap) ? gap : eol + outer);
  const added = splice(text, at, close, lines);
  return last && !hasTrailingComma ? splice(added, endOf(last), endOf(last), ',') : added;
}

function nodeAt(text: string, path: Path): Node | undefined {
  const { root } = treeOf(text);
  return root && findNodeAtLocation(root, [...path]);
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function commaAfter(text: string, node: Node): number | undefined {
  const gap = UP_TO_COMMA.exec(text.slice(endOf(node)))?.[0];
  return gap === undefined ? undefined : endOf(node) + gap.length - 1;
}
