import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import spawn from 'cross-spawn';
import { ToolError } from '../../core/errors.ts';
import { type Files, fileAt, type PackedFile, writeFiles } from './files.ts';

/** Gives `use` an empty folder, which is removed afterwards. */
export async function withScratch<T>(use: (folder: string) => T | Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'mcpwright-'));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** These files as an npm tarball, under the name that npm gives it. */
export function npmTarball(files: Files): Promise<[name: string, file: PackedFile]> {
  return withScratch((folder) => {
    const source = join(folder, 'package');
    writeFiles(source, files);
    // Under "npm publish --dry-run", a script's own npm would inherit that flag.
    const args = [
      'pack',
      '--pack-destination',
      folder,
      '--dry-run=false',
      '--json=false',
      '--loglevel=error',
    ];
    const { stderr, error } = spawn.sync('npm', args, { cwd: source, encoding: 'utf8' });
    const name = readdirSync(folder).find((each) => each.endsWith('.tgz'));
    if (!name) throw new ToolError(`"npm pack" failed: ${error?.message ?? stderr.trim()}`);
    return [name, fileAt(join(folder, name))];
  });
}
