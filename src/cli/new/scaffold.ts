import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../../../package.json' with { type: 'json' };
import { ownFolder } from '../../core/own-package.ts';
import { asJsonFile } from '../../toolchain/config/package.ts';
import { text } from '../docs/markdown.ts';
import { type Files, pathsUnder, textFile } from '../pack/files.ts';
import { dependencyOnUs } from './dependency.ts';

export interface Answers {
  name: string;
  description: string;
}

const TEMPLATE = join(ownFolder(), 'templates', 'server');

/** All the files of a new project. */
export async function scaffold({ name, description }: Answers): Promise<Files> {
  const shortName = name.replace(/^@.*\//, '');
  const values: Record<string, string> = { NAME: shortName, PACKAGE: name, DESCRIPTION: text(description) };
  const { spec, files } = await dependencyOnUs();
  for (const path of pathsUnder(TEMPLATE)) {
    const source = readFileSync(join(TEMPLATE, path), 'utf8');
    const filled = source.replace(/\{\{([A-Z]+)\}\}/g, (whole, key: string) => values[key] ?? whole);
    // npm would leave a .gitignore out of our package.
    files.set(path.replace(/^_/, '.'), textFile(filled));
  }
  const tools = manifest.devDependencies;
  const packageJson = {
    name,
    version: '0.1.0',
    description,
    keywords: ['mcp', 'mcp-server'],
    type: 'module',
    engines: manifest.engines,
    bin: { [shortName]: 'dist/index.mjs' },
    files: ['dist'],
    scripts: {
      dev: 'mcpwright dev src/server.ts',
      build: 'tsc && mcpwright pack --bundle-only',
      start: 'node dist/index.mjs',
      test: 'vitest run',
      docs: 'mcpwright docs src/server.ts',
      host: 'mcpwright install',
      release: 'tsc && mcpwright pack',
      prepack: 'npm run build',
    },
    // The build holds all that it needs, so whoever installs the package gets none of these.
    devDependencies: {
      '@types/node': tools['@types/node'],
      mcpwright: spec,
      typescript: tools.typescript,
      vitest: tools.vitest,
    },
  };
  return files.set('package.json', textFile(asJsonFile(packageJson)));
}
