import { findNodeAtLocation, getNodeValue, type Node, type ParseError, parseTree } from 'jsonc-parser';
import { UsageError } from '../../core/errors.ts';
import { MAX_DEPTH } from '../../core/limits.ts';
import { BACKSLASH_HINT, explainSyntax } from './syntax.ts';
import { placeIn, readText } from './text.ts';

export type Path = readonly (string | number)[];

const PATH_KEYS = ['command', 'module', 'cwd', 'envFile', 'root', 'openapi', 'store'];
const WINDOWS_PATH = /(?:^"|[=:])(?:[A-Za-z]:|\.{1,2}|~|\$\{\w+\})\\/;
const TOO_DEEP = `The file is nested more than ${MAX_DEPTH} levels deep.`;

/** A file of JSON with comments that knows where each of its values is. */
export class Document {
  readonly file: string;
  readonly text: string;
  readonly #root: Node;

  constructor(file: string) {
    this.file = file;
    this.text = readText(file);
    const errors: ParseError[] = [];
    const root = this.#parse(errors);
    const [error] = errors;
    if (error && (root || this.text.trim())) throw this.#errorAt(...explainSyntax(this.text, error));
    if (root?.type !== 'object') {
      const message = root ? 'A config is an object.' : 'The file is empty.';
      throw this.#errorAt(0, message, 'Start from { "mcpServers": { "todo": { "builtin": "todo" } } }.');
    }
    this.#root = root;
  }

  get keys(): string[] {
    return (this.#root.children ?? []).map((property) => property.children?.[0]?.value);
  }

  /** The top-level values with these keys. The rest of a host's file is not ours to judge. */
  pick(keys: readonly string[]): Record<string, unknown> {
    const children = this.#root.children?.filter((property) => keys.includes(property.children?.[0]?.value));
    const picked = { ...this.#root, children };
    this.#check(picked, 0);
    return getNodeValue(picked);
  }

  /** Where the key at `path` is, or else the nearest thing around it. */
  placeOf(path: Path): string {
    const node = findNodeAtLocation(this.#root, [...path]);
    if (!node) return this.placeOf(path.slice(0, -1));
    return placeIn(this.file, this.text, (node.parent?.type === 'property' ? node.parent : node).offset);
  }

  error(path: Path, message: string, hint?: string): UsageError {
    return new UsageError(`${this.placeOf(path)}: ${message}`, { hint });
  }

  #parse(errors: ParseError[]): Node | undefined {
    try {
      return parseTree(this.text, errors, { allowTrailingComma: true });
    } catch {
      throw this.#errorAt(0, TOO_DEEP); // The parser throws only when it runs out of stack.
    }
  }

  /** Finds the mistakes that are valid JSON. */
  #check(node: Node, depth: number, key = ''): void {
    if (depth > MAX_DEPTH) throw this.#errorAt(node.offset, TOO_DEEP);
    if (node.type === 'string' && /[\b\f\n\r\t]/.test(node.value)) {
      const written = this.text.slice(node.offset, node.offset + node.length);
      if (WINDOWS_PATH.test(written) || PATH_KEYS.includes(key)) {
        const message = 'This path has a single backslash, and JSON reads \\t or \\n as a control character.';
        throw this.#errorAt(node.offset, message, BACKSLASH_HINT);
      }
    }
    const seen = new Map<string, Node>();
    for (const child of node.children ?? []) {
      const [name, value = child] = child.type === 'property' ? (child.children ?? []) : [];
      const first = name && seen.get(name.value);
      if (first) {
        const message = `"${name.value}" is given twice; the first is at ${placeIn(this.file, this.text, first.offset)}.`;
        throw this.#errorAt(name.offset, message, 'Merge the two, or rename one.');
      }
      if (name) seen.set(name.value, name);
      this.#check(value, depth + 1, name?.value);
    }
  }

  #errorAt(offset: number, message: string, hint?: string): UsageError {
    return new UsageError(`${placeIn(this.file, this.text, offset)}: ${message}`, { hint });
  }
}
