// Writes dist/types: the declarations of what each subpath exports, and of nothing else.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';
import manifest from '../package.json' with { type: 'json' };
import { fromRoot } from './lib/project.mjs';

const EVERY_MODULE = fromRoot('dist/declarations');
/**
 * Our own modules, and libraries whose types are plain shapes, which a copy fits. A class fits only itself, so
 * the SDK's client and Kysely are installed.
 */
const COPIED = /^(\.|(@ai-sdk\/provider|json-schema|@standard-schema\/spec)$)/;

const subpaths = Object.values(manifest.exports)
  .filter((target) => target.types)
  .map(({ types }) => types.slice('./dist/types/'.length, -'.d.ts'.length));

const tsc = [fromRoot('node_modules/typescript/bin/tsc'), '--noCheck', '--outDir', EVERY_MODULE];
execFileSync(process.execPath, tsc, { cwd: fromRoot(), stdio: 'inherit' });
const bundle = await rollup({
  input: Object.fromEntries(subpaths.map((name) => [name, `${EVERY_MODULE}/${name}.d.ts`])),
  external: (id) => !isAbsolute(id) && !COPIED.test(id),
  treeshake: { moduleSideEffects: false },
  plugins: [dts({ respectExternal: true })],
  // It lists every type that has no public name. The install check compiles a project that would need one.
  onwarn: (warning, warn) => warning.message.includes('private shared type exports') || warn(warning),
});
rmSync(fromRoot('dist/types'), { recursive: true, force: true });
await bundle.write({
  dir: fromRoot('dist/types'),
  chunkFileNames: 'shared-[hash].d.ts',
  hoistTransitiveImports: false,
  // Both export the protocol's types, and this way a user's compiler reads one copy.
  paths: { '@modelcontextprotocol/server': '@modelcontextprotocol/client' },
});
rmSync(EVERY_MODULE, { recursive: true });
