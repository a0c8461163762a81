import { realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { z } from '../../author/index.ts';
import { UsageError } from '../../core/errors.ts';
import type { BuiltinHost } from '../builtin.ts';

const texts = (description: string) => z.array(z.string().min(1)).optional().describe(description);

/** The settings that the workspace and git servers share. */
export const projectSettings = z.strictObject({
  root: z.string().min(1).optional().describe('The project folder. By default the current folder.'),
  protect: texts('More names or paths to treat as secrets, with * for any run of characters.'),
  unprotect: texts('Names or paths that look like secrets and are not, such as "test/certs/*".'),
  allowRead: texts('Further folders that commands and hooks may read, such as "../shared-lib".'),
  allowDomains: texts('Hosts that commands and hooks may reach, such as "*.npmjs.org".'),
  passEnv: texts('Names of further environment variables for commands and hooks.'),
});

export type ProjectSettings = z.output<typeof projectSettings>;

/** What a server knows of the toolchain around it. A library user has none. */
export type Surroundings = Partial<
  Pick<BuiltinHost, 'root' | 'folder' | 'env' | 'configFiles' | 'moduleFiles'>
>;

/** A path as people write one in a config that is in `folder`. */
export function configuredPath(path: string, folder = '.'): string {
  return resolve(folder, path.replace(/^~(?=$|[\\/])/, homedir));
}

/** The real path of the project folder. */
export function chooseRoot(settings: ProjectSettings, host: Surroundings): string {
  const named = host.root ?? (settings.root && configuredPath(settings.root, host.folder));
  const hint = 'Name the project folder with --root, WORKSPACE or "root" in the config.';
  const root = realFolder(named ?? process.cwd());
  if (!root)
    throw new UsageError(`The workspace root ${named} is not a folder that can be opened.`, { hint });
  if (named) return root;
  if (root === dirname(root) || root === realFolder(homedir())) {
    const place = root === dirname(root) ? 'the top of the file system' : 'the home folder';
    throw new UsageError(`The current folder is ${place}, which is never the workspace unless named.`, {
      hint,
    });
  }
  return root;
}

function realFolder(path: string): string | undefined {
  try {
    return statSync(path).isDirectory() ? realpathSync.native(path) : undefined;
  } catch {
    return undefined;
  }
}
