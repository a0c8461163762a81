import { statSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { placeIn } from '../../toolchain/config/text.ts';
import { shortPath } from '../../toolchain/paths.ts';
import { noteWarning } from '../output.ts';
import { type Files, fileAt, pathsUnder } from './files.ts';
import { isSecretFile, refuseSecretsIn } from './secrets.ts';

const FILE_BESIDE = /new URL\(\s*(['"`])([^'"`$:\\\n]+)\1\s*,\s*import\.meta\.url\s*\)/g;
const OWN_LOCATION = /\bimport\.meta\.(?:url|dirname|filename)\b|\b__(?:dir|file)name\b/;

/**
 * Adds to `files` what one of the author's modules names as `new URL('./data.csv', import.meta.url)`, and
 * gives its source with those addresses leading to the copies.
 */
export function carryAssets(file: string, source: string, project: string, files: Files): string {
  const stray = source.replace(FILE_BESIDE, (whole) => ' '.repeat(whole.length)).search(OWN_LOCATION);
  if (stray !== -1) {
    noteWarning(
      `${placeIn(file, source, stray)}: A file found from here is not packed. Name it as new URL('./file', import.meta.url).`,
    );
  }

  return source.replace(FILE_BESIDE, (whole, _quote, address: string) => {
    const path = resolve(dirname(file), address);
    const stats = statSync(path, { throwIfNoEntry: false });
    // A project's .env is meant to stay behind.
    if (!stats || path === join(project, '.env')) return whole;
    const inProject = relative(project, path);
    const isOutside = inProject.startsWith('..') || isAbsolute(inProject);
    if (isOutside || file.startsWith(path + sep)) {
      noteWarning(
        `${shortPath(path)} is not packed, as it is ${isOutside ? 'outside the project' : 'a folder of source code'}.`,
      );
      return whole;
    }
    const place = `assets/${inProject.replaceAll(sep, '/')}`;
    for (const inner of stats.isDirectory() ? pathsUnder(path).map((each) => `/${each}`) : ['']) {
      const asset = join(path, inner);
      if (isSecretFile(relative(project, asset))) {
        noteWarning(`${shortPath(asset)} is not packed, as it may hold secrets.`);
        continue;
      }
      const packed = fileAt(asset);
      refuseSecretsIn(asset, new TextDecoder().decode(packed.data));
      files.set(place + inner, packed);
    }
    return `new URL(${JSON.stringify(`./${place}${address.endsWith('/') ? '/' : ''}`)}, import.meta.url)`;
  });
}
