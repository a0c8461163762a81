import { homedir } from 'node:os';
import { basename, dirname, sep } from 'node:path';
import { isObject } from '../../core/json.ts';
import type { Environment } from '../environment.ts';
import type { Path } from './document.ts';

const MAX_NESTED_DEFAULTS = 8;
const inBraces = (levels: number): string =>
  levels === 0 ? '[^{}]*' : String.raw`[^{}]*(?:\{${inBraces(levels - 1)}\}[^{}]*)*`;
const REFERENCE = new RegExp(
  String.raw`(\$?)\$\{(env:\w+|input:[\w.-]+|[A-Za-z_]\w*|/)(?::-(${inBraces(MAX_NESTED_DEFAULTS)}))?\}`,
  'g',
);

/** Text that expands to itself, except for the references that `isMeant` picks by what is in their braces. */
export function escapeVariables(text: string, isMeant: (inner: string) => boolean = () => false): string {
  return text.replace(REFERENCE, (whole, dollar) =>
    !dollar && isMeant(whole.slice(2, -1)) ? whole : `$${whole}`,
  );
}

export interface Expanded {
  value: unknown;
  /** The variables that were read, with their values. */
  used: Record<string, string>;
  missing: { name: string; path: Path }[];
}

/** Expands `${VAR}` in every text within a value. What a variable holds is never expanded again. */
export function expandVariables(value: unknown, start: Path, env: Environment, folder: string): Expanded {
  const used: Expanded['used'] = {};
  const missing: Expanded['missing'] = [];
  const ofEditors = editorVariables(folder);

  function expandText(text: string, path: Path): string {
    return text.replace(REFERENCE, (whole: string, escaped: string, reference: string, fallback?: string) => {
      if (escaped) return whole.slice(1);
      const name = variableName(reference);
      const found = env[name];
      if (typeof found === 'string' && (found !== '' || fallback === undefined)) {
        used[name] = found;
        return found;
      }
      const given = ofEditors.get(reference) ?? (fallback && expandText(fallback, path));
      if (given === undefined) missing.push({ name, path });
      return given ?? whole;
    });
  }

  function expand(member: unknown, path: Path): unknown {
    if (typeof member === 'string') return expandText(member, path);
    if (Array.isArray(member)) return member.map((item, index) => expand(item, [...path, index]));
    if (!isObject(member)) return member;
    return Object.fromEntries(
      Object.entries(member).map(([key, item]) => [key, expand(item, [...path, key])]),
    );
  }

  return { value: expand(value, start), used, missing };
}

/** VS Code would prompt for `${input:api-key}`. Nobody is there to ask, so it reads API_KEY. */
function variableName(reference: string): string {
  if (!reference.startsWith('input:')) return reference.replace(/^env:/, '');
  return reference.slice('input:'.length).replace(/\W/g, '_').toUpperCase();
}

/** The project that a config belongs to: an editor keeps its file one folder down. */
export function projectFolder(folder: string): string {
  return ['.vscode', '.cursor'].includes(basename(folder)) ? dirname(folder) : folder;
}

function editorVariables(folder: string): Map<string, string> {
  return new Map([
    ['workspaceFolder', projectFolder(folder)],
    ['workspaceFolderBasename', basename(projectFolder(folder))],
    ['userHome', homedir()],
    ['pathSeparator', sep],
    ['/', sep],
  ]);
}
