import { readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { MiB } from '../core/limits.ts';
import { isFile, MODULE_EXTENSION, resolvePath } from './paths.ts';
import type { Entry } from './plan.ts';

const SCRIPT_EXTENSION = /\.([cm]?[jt]sx?|py|rb|php|pl|lua|go|jar|sh|bash|zsh|ps1|bat|cmd|exe)$/i;
const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*['"`](\.\.?(?:\/[^'"`\n]*)?)['"`]/g;
const ENDINGS = ['', '.ts', '.js', '.mjs', '.cjs', '.mts', '.cts', '.tsx', '.json', '/index.ts', '/index.js'];
/** A larger script is a bundle, which has its imports within it. */
const MAX_SCANNED_BYTES = 2 * MiB;

/** The local files that say what these entries run, with the files that those import by a relative path. */
export function codeFilesOf(entries: Entry[]): string[] {
  const files = new Set(entries.flatMap(namedFiles).filter(isFile));
  for (const file of files) for (const imported of importsOf(file)) files.add(imported);
  return [...files];
}

function namedFiles({ source, folder }: Entry): string[] {
  if (source.kind === 'module') return [source.file];
  if (source.kind === 'builtin') {
    return typeof source.settings.openapi === 'string' ? [resolvePath(folder, source.settings.openapi)] : [];
  }
  if (source.kind !== 'command') return [];
  const { command, args, cwd } = source;
  // An argument may be `--require=./a.js`, or a shell's whole command line.
  const words = args.flatMap((word) => [word, ...word.split(/[\s=;&|'"]+/)]);
  const scripts = words.filter((word) => SCRIPT_EXTENSION.test(word));
  const program = resolve(cwd, command);
  const runsPackageScript = /(^|[\\/])(npm|pnpm|yarn|bun)(\.cmd)?$/.test(command);
  return [
    ...(program.startsWith(folder) && program !== process.execPath ? [program] : []),
    ...scripts.map((script) => resolve(cwd, script)),
    ...(runsPackageScript ? [join(cwd, 'package.json')] : []),
  ];
}

function importsOf(file: string): string[] {
  const isOwnCode = MODULE_EXTENSION.test(file) && !/[\\/]node_modules[\\/]/.test(file);
  if (!isOwnCode || statSync(file).size > MAX_SCANNED_BYTES) return [];
  return [...readFileSync(file, 'utf8').matchAll(RELATIVE_IMPORT)].flatMap(([, specifier = '']) => {
    const path = resolve(dirname(file), specifier);
    // TypeScript imports a.ts as "./a.js".
    const candidates = [
      ...ENDINGS.map((ending) => resolve(path + ending)),
      path.replace(/\.([cm]?)js$/, '.$1ts'),
    ];
    return candidates.filter(isFile);
  });
}
