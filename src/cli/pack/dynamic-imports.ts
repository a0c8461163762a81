import { dirname, join } from 'node:path';
import type { Plugin } from 'esbuild';

const STAND_IN = '.imported.mjs';

/**
 * esbuild gives `import()` of a CommonJS module its default export alone, where Node gives the named ones too.
 * So the import goes to a stand-in that exports `then`, and thereby resolves to the module's whole namespace.
 */
export function dynamicImportsPlugin(toolkit: string): Plugin {
  return {
    name: 'dynamic-imports',
    setup({ onResolve, onLoad, resolve }) {
      onResolve({ filter: /./, namespace: 'file' }, async ({ path, importer, resolveDir, kind }) => {
        if (kind !== 'dynamic-import' || dirname(importer) === join(toolkit, 'dist')) return undefined;
        const found = await resolve(path, { resolveDir, kind: 'import-statement' });
        const mayBeCommonJs = !found.external && /\.(c?js|cts)$/.test(found.path);
        return mayBeCommonJs ? { path: found.path + STAND_IN } : undefined;
      });
      onLoad({ filter: /\.imported\.mjs$/ }, ({ path }) => ({
        contents: `import * as all from ${JSON.stringify(path.slice(0, -STAND_IN.length))};
          export const then = (give) => give(all);`,
      }));
    },
  };
}
