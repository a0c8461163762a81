import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { fromRoot, tempFolder } from '../support/files.ts';
import { blocksOf, PAGES, read } from './pages.ts';
import { SCENES } from './scenes.ts';

test('the code of the docs and the examples has no type errors', () => {
  const blocks = PAGES.flatMap(blocksOf).filter(({ language }) => /^[jt]s$/.test(language));
  const files = Object.fromEntries(
    blocks.map(({ page, place, file, language, code }) => [
      `${page}/${file ?? `line-${place.split(':')[1]}.${language}`}`,
      (file ? '' : (SCENES[page]?.prelude ?? '')) + code,
    ]),
  );
  const folder = tempFolder({ ...files, 'package.json': '{ "type": "module" }' });
  symlinkSync(fromRoot('node_modules'), join(folder, 'node_modules'), 'junction');

  // The settings of a new project. The sources stand in for the declarations, which only a full build makes.
  const { compilerOptions } = JSON.parse(read('templates/server/tsconfig.json'));
  const paths = Object.entries(manifest.exports).flatMap(([subpath, { types }]) =>
    types ? [[`mcpwright${subpath.slice(1)}`, [fromRoot(types.replace(/dist\/types(.*)\.d/, 'src$1'))]]] : [],
  );
  const options = {
    ...ts.convertCompilerOptionsFromJson(compilerOptions, folder).options,
    allowJs: true,
    checkJs: true,
    typeRoots: [fromRoot('node_modules/@types')],
    paths: Object.fromEntries(paths),
    // A block's relative imports lead to its page's other blocks, a new project, an example or the clone.
    rootDirs: [
      ...PAGES.map((page) => join(folder, page)),
      ...['templates/server', 'examples', '.'].map(fromRoot),
    ],
  };
  const roots = [
    ...Object.keys(files).map((file) => join(folder, file)),
    ...['stock.ts', 'cart.ts'].map((file) => fromRoot(`examples/${file}`)),
  ];
  const program = ts.createProgram(roots, options);
  const errors = roots
    .map((root) => program.getSourceFile(root))
    .flatMap((source) => [
      ...program.getSyntacticDiagnostics(source),
      ...program.getSemanticDiagnostics(source),
    ]);
  const host = { getCurrentDirectory: () => folder, getCanonicalFileName: String, getNewLine: () => '\n' };
  expect(ts.formatDiagnostics([...program.getOptionsDiagnostics(), ...errors], host)).toBe('');
}, 120_000);
