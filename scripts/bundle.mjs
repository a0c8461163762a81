// Bundles the package into dist/, with the libraries that it uses: a bundle loads much faster than their many
// files, and is a small part of their size. Left out are the dependencies that need files of their own.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { leanStart } from './lib/lean-start.mjs';
import { loadOnUse } from './lib/load-on-use.mjs';
import { namedExports } from './lib/named-exports.mjs';
import { wholeChunks } from './lib/whole-chunks.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
/** These are installed as well, because the public types name theirs. */
const BUNDLED = /^(@modelcontextprotocol\/client|zod|kysely)$/;

const subpaths = Object.values(manifest.exports)
  .filter((target) => target.types)
  .map((target) => ({
    in: target.types.replace('./dist/types/', 'src/').replace('.d.ts', '.ts'),
    out: target.default.replace('./dist/', '').replace('.js', ''),
  }));

const options = {
  absWorkingDir: root,
  entryPoints: [{ in: 'src/cli/main.ts', out: 'cli' }, ...subpaths],
  outdir: 'dist',
  chunkNames: '[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  external: Object.keys(manifest.dependencies).filter((name) => !BUNDLED.test(name)),
  // Bundled CommonJS libraries call require() for Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  define: { __filename: 'import.meta.filename' },
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: 'none',
  plugins: [loadOnUse, leanStart],
  metafile: true,
  logLevel: 'warning',
};
const { metafile } = await build({ ...options, write: false });
// What a server loads before it lists its tools, in the parts that other commands use without the rest.
// What `serve()` imports must not share a part with targets, or every packed server would get the built-ins.
const startUp = [
  Object.keys(metafile.inputs).filter((file) => file.startsWith('src/core/')),
  ['src/author/index.ts', 'src/gateway/index.ts', 'src/store/store.ts'],
  ['src/toolchain/runtime.ts', 'src/toolchain/process.ts'],
  ['src/cli/targets.ts', 'src/toolchain/open.ts'],
  ['src/wire/stdout.ts'],
  ['src/toolchain/serving.ts'],
  ['workspace', 'git', 'todo', 'weather', 'time', 'system'].map((name) => `src/servers/${name}/index.ts`),
];
// The declarations are built by another script, which the tests and benchmarks leave out.
for (const name of existsSync(join(root, 'dist')) ? readdirSync(join(root, 'dist')) : []) {
  if (name !== 'types') rmSync(join(root, 'dist', name), { recursive: true });
}
await build({
  ...options,
  plugins: [
    loadOnUse,
    leanStart,
    namedExports(root, metafile.inputs),
    wholeChunks(root, startUp, metafile.inputs),
  ],
});

await build({
  absWorkingDir: root,
  entryPoints: ['zod/locales'],
  outfile: 'dist/zod-locales.cjs',
  bundle: true,
  platform: 'node',
  charset: 'utf8',
  minify: true,
  logLevel: 'warning',
});

const page = await build({
  absWorkingDir: root,
  entryPoints: ['page.tsx', 'page.css', 'index.html', 'icon.svg'].map((file) => `src/console/page/${file}`),
  outdir: 'dist/console',
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  format: 'esm',
  target: ['chrome123', 'firefox120', 'safari17.5'],
  charset: 'utf8',
  minify: true,
  metafile: true,
  logLevel: 'warning',
});

const libraries = new Set(
  Object.keys({ ...metafile.inputs, ...page.metafile.inputs }).flatMap(
    (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
  ),
);
const notices = [...libraries].sort().map((folder) => {
  const licence = readdirSync(join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
  const { name, version, license } = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));
  return `# ${name} ${version}\n\n${licence ? readFileSync(join(root, folder, licence), 'utf8') : license}`;
});
writeFileSync(join(root, 'dist/THIRD-PARTY-LICENSES.txt'), notices.join('\n\n'));
