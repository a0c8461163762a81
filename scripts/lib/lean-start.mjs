// An esbuild plugin that trims what the libraries on the start-up path cost to load. It changes no behaviour.
import { readFileSync } from 'node:fs';
import { transform } from 'esbuild';
import { parseAst } from 'rollup/parseAst';

const FOR_SERVER = '?server';

/** The SDK builds all its schemas as it loads. Marked as pure, those that nothing uses are dropped. */
function withPureSchemas(source) {
  const values = parseAst(source)
    .body.flatMap((statement) => statement.declarations ?? [])
    .filter(({ id, init }) => id.name?.endsWith('Schema') && init?.type === 'CallExpression')
    .map(({ init }) => init);
  return values.reduceRight(
    (text, { start, end }) =>
      `${text.slice(0, start)}/* @__PURE__ */ (() => ${text.slice(start, end)})()${text.slice(end)}`,
    source,
  );
}

export const leanStart = {
  name: 'lean-start',
  setup(build) {
    // The server gets a copy of the schemas to itself, since the client uses every one.
    build.onResolve({ filter: /^(@modelcontextprotocol\/core|\.\/(schemas|auth)-)/ }, async (wanted) => {
      const { path, importer, resolveDir, kind, pluginData } = wanted;
      const isForServer = pluginData === FOR_SERVER || /@modelcontextprotocol[\\/]server[\\/]/.test(importer);
      if (!importer || !isForServer) return undefined;
      const found = await build.resolve(path, { resolveDir, kind });
      return { path: found.path, suffix: FOR_SERVER };
    });
    build.onLoad(
      { filter: /node_modules[\\/](zod|commander|@modelcontextprotocol[\\/](server|core))[\\/].*\.m?js$/ },
      async ({ path, suffix }) => {
        const source = readFileSync(path, 'utf8');
        // Shorter names are quicker to parse. Our own stay, and the client's, whose errors reach users' tests.
        const { code } = await transform(suffix ? withPureSchemas(source) : source, {
          minifyIdentifiers: true,
        });
        return { contents: code, pluginData: suffix };
      },
    );
  },
};
