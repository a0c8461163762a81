// An esbuild plugin for two large parts of the bundled libraries that almost no run uses. They are left
// out of the bundle: zod's locales load from a file of their own, and the wire never asks for a validator.
import { readFileSync } from 'node:fs';

/** `require` comes from the bundle's banner; the indirection keeps esbuild from following it. */
const LOAD = 'const load = (name) => require(name);';
/** These work even where an application's own bundler leaves that file behind. */
const KEPT_LOCALES = ['en', 'zhCN', 'zhTW'];

export const loadOnUse = {
  name: 'load-on-use',
  setup(build) {
    build.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, ({ path }) => {
      const exports = [...readFileSync(path, 'utf8').matchAll(/^export \{ default as (\w+).*/gm)].map(
        ([line, name]) =>
          KEPT_LOCALES.includes(name)
            ? line
            : `export const ${name} = () => load('./zod-locales.cjs').${name}();`,
      );
      return { contents: [LOAD, ...exports].join('\n') };
    });
    build.onLoad(
      { filter: /@modelcontextprotocol[\\/]server[\\/]dist[\\/]ajvProvider-.*\.mjs$/ },
      ({ path }) => {
        const alias = /AjvJsonSchemaValidator as (\w+)/.exec(readFileSync(path, 'utf8'))[1];
        return { contents: `export function ${alias}() { throw new Error('Ajv is not in the bundle.'); }` };
      },
    );
  },
};
