import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { dataFolder } from '../core/paths.ts';
import { isFile } from '../toolchain/paths.ts';
import { HOSTS } from './hosts.ts';
import { locationsOf } from './locations.ts';

/** Where `install` keeps, within the data folder, what its entries name. */
const FOLDERS = ['copies', 'installed'];
/** Beside each item there: the host files that it was installed into, one a line. */
const USERS = '.users';

/** Notes that `file` now names these paths. With no file they were printed, and may be in use anywhere. */
export function noteUse(paths: string[], file = 'printed'): void {
  for (const path of paths) {
    const [folder = '', item] = relative(dataFolder(), path).split(sep);
    if (item && FOLDERS.includes(folder))
      appendFileSync(join(dataFolder(), folder, item + USERS), `${file}\n`);
  }
}

/** Deletes the copies and configs that no host's file names any more. */
export function removeLeftovers(): void {
  const usual = HOSTS.flatMap((host) => locationsOf(host)).map(({ file }) => file);
  for (const folder of FOLDERS.map((name) => join(dataFolder(), name)).filter(existsSync)) {
    for (const item of readdirSync(folder).filter((name) => !name.endsWith(USERS))) {
      const path = join(folder, item);
      const noted = isFile(path + USERS)
        ? readFileSync(path + USERS, 'utf8')
            .trim()
            .split('\n')
        : [];
      try {
        // A file that has gone may have moved, with its project.
        if (!noted.every(isFile)) continue;
        if ([...noted, ...usual.filter(isFile)].some((file) => readFileSync(file).includes(item))) continue;
        for (const each of [path, path + USERS]) rmSync(each, { recursive: true, force: true });
      } catch {
        // Windows locks the files of a running server. The next uninstall tries again.
      }
    }
  }
}
