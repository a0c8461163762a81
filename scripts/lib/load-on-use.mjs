// An esbuild plugin for two large parts of the bundled libraries that almost no run uses. They are left
// out of the bundle, and taken from the installed package if someone does use them.
import { readFileSync } from 'node:fs';

/** `require` comes from the bundle's banner; the indirection keeps esbuild from following it. */
const LOAD = 'const load = (name) => require(name);';
/** A packed server has no installed zod, unless it was packed with `--external zod`. */
const KEPT_LOCALES = ['en', 'zhCN', 'zhTW'];

export const loadOnUse = {
  name: 'load-on-use',
  setup(build) {
    build.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, ({ path }) => {
      const exports = [...readFileSync(path, 'utf8').matchAll(/^export \{ default as (\w+).*/gm)].map(
        ([line, name]) =>
          KEPT_LOCALES.includes(name) ? line : `export const ${name} = () => load('zod/locales').${name}();`,
      );
      return { contents: [LOAD, ...exports].join('\n') };
    });
    build.onLoad(
      { filter: /@modelcontextprotocol[\\/]server[\\/]dist[\\/]ajvProvider-.*\.mjs$/ },
      ({ path }) => {
        const alias = /AjvJsonSchemaValidator as (\w+)/.exec(readFileSync(path, 'utf8'))[1];
        const real = "load('@modelcontextprotocol/server/validators/ajv').AjvJsonSchemaValidator";
        return { contents: `${LOAD} export function ${alias}(...args) { return new (${real})(...args); }` };
      },
    );
  },
};
