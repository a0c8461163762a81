import type { Path } from '../toolchain/config/document.ts';

/** A kind of config file. Edits touch only the text of the member at `path`. */
export interface Format {
  maxMiB: number;
  /** Throws a UsageError that names the line. `key` is the top-level key whose contents matter. */
  check(file: string, text: string, key: string): void;
  parse(text: string): Record<string, unknown>;
  /** Where the member at `path` starts. */
  offsetOf(text: string, path: Path): number | undefined;
  set(text: string, path: string[], value: unknown): string;
  remove(text: string, path: string[]): string;
}

export function lineEndOf(text: string): string {
  return /\r\n|\n|\r/.exec(text)?.[0] ?? '\n';
}

export function splice(text: string, start: number, end: number, inserted = ''): string {
  return text.slice(0, start) + inserted + text.slice(end);
}

function lineStartAt(text: string, offset: number): number {
  const before = text.slice(0, offset);
  return Math.max(before.lastIndexOf('\n'), before.lastIndexOf('\r')) + 1;
}

export function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(lineStartAt(text, offset), offset))?.[0] ?? '';
}

/** Takes a stretch out, and its line too if nothing else is on it. */
export function cut(text: string, start: number, end: number): string {
  const lineStart = lineStartAt(text, start);
  const rest = /^[ \t]*(\r\n?|\n|$)/.exec(text.slice(end))?.[0];
  const isAlone = rest !== undefined && text.slice(lineStart, start).trim() === '';
  return isAlone ? splice(text, lineStart, end + rest.length) : splice(text, start, end);
}
