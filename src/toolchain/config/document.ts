import { getNodeValue, type Node, type ParseError, parseTree } from 'jsonc-parser';
import { UsageError } from '../../core/errors.ts';
import { MAX_DEPTH } from '../../core/limits.ts';
import { BACKSLASH_HINT, explainSyntax } from './syntax.ts';
import { keepingLast, placeIn, readText } from './text.ts';

export type Path = readonly (string | number)[];

const PATH_KEYS = ['command', 'module', 'cwd', 'envFile', 'root', 'openapi', 'store'];
const TEXT_KEYS = ['args', 'env', 'headers'];
const WINDOWS_PATH = /(?:^"|[=:])(?:[A-Za-z]:|\.{1,2}|~|\$\{\w+\})\\/;
const TOO_DEEP = `The file is nested more than ${MAX_DEPTH} levels deep.`;

/** A host's file can be megabytes long, and its tree many times that, so those who read it share one. */
export const treeOf = keepingLast((text) => {
  const errors: ParseError[] = [];
  return { root: parseTree(text, errors, { allowTrailingComma: true }), errors };
});

/** A file of JSON with comments that knows where each of its values is. */
export class Document {
  readonly file: string;
  readonly text: string;
  readonly #root: Node;
  readonly #members = new Map<Node, Map<unknown, Node>>();

  constructor(file: string) {
    this.file = file;
    this.text = readText(file);
    const { root, errors } = this.#parse();
    const [error] = errors;
    if (error && (root || this.text.trim())) throw this.#errorAt(...explainSyntax(this.text, error));
    if (root?.type !== 'object') {
      const message = root ? 'A config is an object.' : 'The file is empty.';
      throw this.#errorAt(0, message, 'Start from { "mcpServers": { "todo": { "builtin": "todo" } } }.');
    }
    this.#root = root;
  }

  get keys(): string[] {
    return (this.#root.children ?? []).map((property) => String(keyOf(property)));
  }

  /** The top-level values with these keys. The rest of a host's file is not ours to judge. */
  pick(keys: readonly string[]): Record<string, unknown> {
    const children = this.#root.children?.filter((property) => keys.includes(String(keyOf(property))));
    const picked = { ...this.#root, children };
    this.#check(picked, 0);
    return getNodeValue(picked);
  }

  /** Where the key at `path` is, or else the nearest thing around it. */
  placeOf(path: Path): string {
    let node = this.#root;
    for (const step of path) {
      const member = this.#membersOf(valueIn(node)).get(step);
      if (!member) break;
      node = member;
    }
    return placeIn(this.file, this.text, node.offset);
  }

  error(path: Path, message: string, hint?: string): UsageError {
    return new UsageError(`${this.placeOf(path)}: ${message}`, { hint });
  }

  /** A list's items by index, or an object's properties by key. */
  #membersOf(node: Node): Map<unknown, Node> {
    const members =
      this.#members.get(node) ?? new Map(node.children?.map((child, at) => [keyOf(child) ?? at, child]));
    this.#members.set(node, members);
    return members;
  }

  #parse(): ReturnType<typeof treeOf> {
    try {
      return treeOf(this.text);
    } catch {
      throw this.#errorAt(0, TOO_DEEP); // The parser throws only when it runs out of stack.
    }
  }

  /** Finds the mistakes that are valid JSON. */
  #check(node: Node, depth: number, key = '', outerKey = ''): void {
    if (depth > MAX_DEPTH) throw this.#errorAt(node.offset, TOO_DEEP);
    const written = this.text.slice(node.offset, node.offset + node.length);
    if (node.type === 'number' && TEXT_KEYS.includes(outerKey) && String(node.value) !== written) {
      const message = 'As a number, this would reach the server with other digits.';
      throw this.#errorAt(node.offset, message, 'Put it in double quotes.');
    }
    if (node.type === 'string' && /[\b\f\n\r\t]/.test(node.value)) {
      if (WINDOWS_PATH.test(written) || PATH_KEYS.includes(key)) {
        const message = 'This path has a single backslash, and JSON reads \\t or \\n as a control character.';
        throw this.#errorAt(node.offset, message, BACKSLASH_HINT);
      }
    }
    const seen = new Map<string | undefined, Node>();
    for (const child of node.children ?? []) {
      const name = keyOf(child);
      const first = name !== undefined && seen.get(name);
      if (first) {
        const message = `"${name}" is given twice; the first is at ${placeIn(this.file, this.text, first.offset)}.`;
        throw this.#errorAt(child.offset, message, 'Merge the two, or rename one.');
      }
      seen.set(name, child);
      this.#check(valueIn(child), depth + 1, name, key);
    }
  }

  #errorAt(offset: number, message: string, hint?: string): UsageError {
    return new UsageError(`${placeIn(this.file, this.text, offset)}: ${message}`, { hint });
  }
}

function keyOf(member: Node): string | undefined {
  return member.type === 'property' ? member.children?.[0]?.value : undefined;
}

function valueIn(member: Node): Node {
  return (member.type === 'property' && member.children?.[1]) || member;
}
