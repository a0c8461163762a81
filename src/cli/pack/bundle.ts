import { isBuiltin } from 'node:module';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { type BuildFailure, build, type Loader, type Metafile, type Plugin } from 'esbuild';
import { ExplainedError, UsageError } from '../../core/errors.ts';
import { ownFolder } from '../../core/own-package.ts';
import { readText } from '../../toolchain/config/text.ts';
import { shortPath } from '../../toolchain/paths.ts';
import { isUsersFile } from '../dev/fresh-module.ts';
import { noteWarning } from '../output.ts';
import { carryAssets } from './assets.ts';
import { dynamicImportsPlugin } from './dynamic-imports.ts';
import { type Files, fileAt, textFile } from './files.ts';
import { LICENCES_FILE, licencesOf } from './licences.ts';
import { refuseSecretsIn } from './secrets.ts';
import type { Variable } from './variables.ts';
import { carryPackages, findPackage, isNative, packageNameOf } from './whole-packages.ts';

export const ENTRY_FILE = 'index.mjs';

interface BundleRequest {
  file: string;
  project: string;
  variables: Variable[];
  /** Packages to carry whole, besides the native ones. */
  external: string[];
}

export interface Bundle {
  files: Files;
  /** It holds a binary that runs only on this kind of machine. */
  isForThisPlatform: boolean;
}

/** Bundled CommonJS expects these. */
const BANNER =
  "import{createRequire as __packRequire}from'node:module';const require=__packRequire(import.meta.url);";
/** mcpwright loads this from beside itself, by a path that no bundler follows. */
const LOCALES_FILE = 'zod-locales.cjs';
const LOOKED_UP_PACKAGE = /\.resolve\("([@\w][\w./-]*)"\)/g;

/** A server with everything that it needs, as the files of one folder that Node runs from anywhere. */
export async function bundle({ file, project, variables, external }: BundleRequest): Promise<Bundle> {
  const files: Files = new Map();
  const toolkit = findPackage('mcpwright', dirname(file)) ?? ownFolder();
  const whole = new Map<string, string>();
  const { outputFiles, metafile } = await build({
    absWorkingDir: project,
    stdin: { contents: entrySource(file, variables), resolveDir: dirname(file) },
    outdir: 'bundle',
    entryNames: 'index',
    outExtension: { '.js': '.mjs' },
    bundle: true,
    // What loads on first use stays out of the start.
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    banner: { js: BANNER },
    define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
    minifySyntax: true,
    minifyWhitespace: true,
    charset: 'utf8',
    legalComments: 'none',
    metafile: true,
    write: false,
    logLevel: 'silent',
    plugins: [
      dynamicImportsPlugin(toolkit),
      packagesPlugin(external, whole),
      ownFilesPlugin(project, toolkit, files),
    ],
  }).catch((error) => Promise.reject(explain(error, project)));

  const outputs = reachable(metafile);
  const own = [...outputs.values()].find(
    ({ entryPoint }) => entryPoint && resolve(project, entryPoint) === file,
  );
  if (!own?.exports.includes('default')) {
    throw new UsageError(`${shortPath(file)} has no default export.`, {
      hint: 'End it with: export default server({ name, tools });',
    });
  }
  const needed = new Set(external);
  for (const { path, text } of outputFiles) {
    const output = outputs.get(basename(path));
    if (!output) continue;
    files.set(basename(path), textFile(text, basename(path) === ENTRY_FILE));
    const imported = output.imports.filter((each) => each.external).map((each) => each.path);
    const lookedUp = [...text.matchAll(LOOKED_UP_PACKAGE)].map(([, name = '']) => name);
    for (const each of [...imported, ...lookedUp])
      if (!isBuiltin(each)) needed.add(packageNameOf(each) ?? each);
  }
  // It looks itself up only to name its command line, which a packed server does without.
  if (!external.includes('mcpwright')) needed.delete('mcpwright');

  const carried = new Map<string, string>();
  for (const name of needed) {
    const folder = whole.get(name) ?? findPackage(name, dirname(file)) ?? findPackage(name, toolkit);
    if (folder) carried.set(name, folder);
    else if (external.includes(name))
      throw new UsageError(`--external names "${name}", which is not installed.`);
  }
  const bound = carryPackages(carried, files);
  if (bound.length > 0)
    noteWarning(
      `The server runs on ${process.platform}-${process.arch} only, because of ${bound.join(', ')}.`,
    );
  const inputs = [...outputs.values()].flatMap((output) => Object.keys(output.inputs));
  files.set(LOCALES_FILE, fileAt(join(toolkit, 'dist', LOCALES_FILE)));
  files.set(LICENCES_FILE, textFile(licencesOf(inputs, project, toolkit)));
  return { files, isForThisPlatform: bound.length > 0 };
}

function entrySource(file: string, variables: Variable[]): string {
  return `#!/usr/bin/env node
import { parseArgs } from 'node:util';
import { serve } from 'mcpwright';

// A host passes a setting that was left blank as an empty variable.
for (const name of ${JSON.stringify(variables.map(({ name }) => name))}) if (process.env[name] === '') delete process.env[name];
try {
  const { http } = parseArgs({ options: { http: { type: 'string' } } }).values;
  if (http !== undefined && !/^\\d+$/.test(http)) throw new Error('--http takes a port, such as 3000.');
  const load = async () => (await import(${JSON.stringify(file)})).default;
  const { url } = await serve(load, { http: http && Number(http) });
  if (url) console.error('Listening at ' + url);
} catch (error) {
  console.error(error?.explanation ?? error?.message ?? error);
  process.exit(1);
}`;
}

/** Keeps native packages out of the bundle, and lends a lone file our own mcpwright and zod. */
function packagesPlugin(external: string[], whole: Map<string, string>): Plugin {
  return {
    name: 'packages',
    setup({ onResolve, resolve: resolveImport }) {
      onResolve({ filter: /^[@\w]/ }, ({ path, resolveDir, kind }) => {
        const name = isBuiltin(path) ? undefined : packageNameOf(path);
        const folder = name && findPackage(name, resolveDir);
        if (name && folder && (external.includes(name) || isNative(folder))) {
          whole.set(name, folder);
          return { external: true };
        }
        const isLent = !folder && (name === 'mcpwright' || name === 'zod') && resolveDir !== ownFolder();
        return isLent ? resolveImport(path, { resolveDir: ownFolder(), kind }) : undefined;
      });
    },
  };
}

function ownFilesPlugin(project: string, toolkit: string, files: Files): Plugin {
  return {
    name: 'own-files',
    setup({ onLoad }) {
      onLoad({ filter: /\.([cm]?[jt]sx?|json)$/ }, ({ path }) => {
        if (!isUsersFile(path) || dirname(path) === resolve(toolkit, 'dist')) return undefined;
        const source = readText(path);
        refuseSecretsIn(path, source);
        const loader = extname(path).replace(/^\.[cm]?/, '') as Loader;
        return {
          loader,
          contents: loader === 'json' ? source : carryAssets(path, source, project, files),
        };
      });
    },
  };
}

/** The outputs that the entry can come to load, by file name. */
function reachable({ outputs }: Metafile): Map<string, Metafile['outputs'][string]> {
  const paths = new Set([`bundle/${ENTRY_FILE}`]);
  for (const path of paths) {
    for (const each of outputs[path]?.imports ?? []) if (!each.external) paths.add(each.path);
  }
  return new Map(
    Object.entries(outputs).flatMap(([path, output]) => (paths.has(path) ? [[basename(path), output]] : [])),
  );
}

function explain(failure: BuildFailure, project: string): Error {
  const [first] = failure.errors ?? [];
  if (!first) return failure;
  if (first.detail instanceof ExplainedError) return first.detail;
  const { location, text } = first;
  const place =
    location && `${shortPath(resolve(project, location.file))}:${location.line}:${location.column + 1}: `;
  const hint = location?.file.includes('node_modules')
    ? 'Name a package that cannot be bundled with --external, and it is carried whole.'
    : undefined;
  return new UsageError(`${place ?? ''}${text}.`, { hint, cause: failure });
}
