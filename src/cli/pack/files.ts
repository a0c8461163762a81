import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '../../core/errors.ts';
import { MiB } from '../../core/limits.ts';

const MAX_FILE_BYTES = 256 * MiB;

export interface PackedFile {
  data: Uint8Array;
  isExecutable?: boolean;
}

/** By path, with forward slashes. */
export type Files = Map<string, PackedFile>;

export function textFile(text: string, isExecutable = false): PackedFile {
  return { data: Buffer.from(text), isExecutable };
}

export function fileAt(path: string): PackedFile {
  const { mode, size } = statSync(path);
  if (size > MAX_FILE_BYTES) {
    throw new UsageError(`${path} is over ${MAX_FILE_BYTES / MiB} MiB, which is too large to pack.`, {
      hint: 'Let a setting say where it is.',
    });
  }
  return { data: readFileSync(path), isExecutable: (mode & 0o100) !== 0 };
}

/** The files under a folder, as relative paths. Links are not followed, as one may lead anywhere. */
export function pathsUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (entry.isFile()) return entry.name;
    if (!entry.isDirectory() || entry.name === 'node_modules' || entry.name === '.git') return [];
    return pathsUnder(join(folder, entry.name)).map((path) => `${entry.name}/${path}`);
  });
}

export function writeFiles(folder: string, files: Files): void {
  for (const [path, { data, isExecutable }] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), data, { mode: isExecutable ? 0o755 : 0o644 });
  }
}
