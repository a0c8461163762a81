import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readPackageJson } from '../../toolchain/config/package.ts';

export const LICENCES_FILE = 'THIRD-PARTY-LICENSES.txt';
export const LICENCE_NAME = /^licen[cs]e(?:\.\w+|-\w+)?$/i;

/** The licences of the packages that these source files, relative to `folder`, belong to. */
export function licencesOf(inputs: string[], folder: string, toolkit: string): string {
  const packages = inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  const notices = [...new Set([toolkit, ...packages.map((each) => resolve(folder, each))])].map((place) => {
    const licence = readdirSync(place).find((name) => LICENCE_NAME.test(name));
    const { name, license } = readPackageJson(place);
    return `# ${name}\n\n${licence ? readFileSync(join(place, licence), 'utf8') : license}`;
  });
  // Some libraries are already bundled into mcpwright.
  const within = join(toolkit, 'dist', LICENCES_FILE);
  return [...notices.sort(), existsSync(within) ? readFileSync(within, 'utf8') : ''].join('\n\n');
}
