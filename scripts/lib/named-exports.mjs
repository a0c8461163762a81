// When a CommonJS library is a chunk of its own, esbuild gives `import()` its default export alone, where Node
// gives the named ones too. This plugin puts a module in between that has all of Node's.

/** `inputs` is from the metafile of a build without this plugin. */
export function namedExports(root, inputs) {
  const commonJs = Object.values(inputs)
    .flatMap(({ imports }) => imports)
    .filter(({ kind, path }) => kind === 'dynamic-import' && inputs[path]?.format === 'cjs')
    .map(({ original }) => original);

  return {
    name: 'named-exports',
    setup(build) {
      build.onResolve({ filter: /^[@\w]/ }, ({ path, kind }) =>
        kind === 'dynamic-import' && commonJs.includes(path) ? { path, namespace: 'named' } : undefined,
      );
      build.onLoad({ filter: /./, namespace: 'named' }, async ({ path }) => {
        const names = Object.keys(await import(path)).filter((name) => /^\w+$/.test(name));
        return { contents: `export { ${names.join(', ')} } from ${JSON.stringify(path)};`, resolveDir: root };
      });
    },
  };
}
