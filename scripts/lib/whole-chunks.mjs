// esbuild makes a chunk for each set of entry points that share a file. That would scatter the start-up path
// over dozens of tiny files, each costing more to load than to run. This plugin keeps a group of files in one
// chunk, by having whoever imports one of them from outside import them all.
import { readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';

/**
 * `groups` are lists of source files. Each takes in what they import, unless an earlier group has it.
 * `inputs` is from the metafile of a build without this plugin.
 */
export function wholeChunks(root, groups, inputs) {
  const staticImports = (file) =>
    (inputs[file]?.imports ?? []).filter(({ kind }) => kind === 'import-statement').map(({ path }) => path);
  const groupOf = new Map();
  function enrol(file, group) {
    if (groupOf.has(file) || !file.startsWith('src/')) return;
    if (!inputs[file]) throw new Error(`${file} is named in a group, but is not in the bundle.`);
    groupOf.set(file, group);
    for (const imported of staticImports(file)) enrol(imported, group);
  }
  for (const group of groups) for (const file of group) enrol(file, group);

  const quoted = (file) => JSON.stringify(join(root, file));
  const importAll = (files) => files.map((file) => `import ${quoted(file)};`).join('');
  const nameOf = (path) => relative(root, path).replaceAll(sep, '/');

  return {
    name: 'whole-chunks',
    setup(build) {
      build.onLoad({ filter: /\.ts$/, namespace: 'file' }, ({ path }) => {
        const file = nameOf(path);
        const used = new Set(staticImports(file).map((imported) => groupOf.get(imported)));
        const others = [...used].filter((group) => group && group !== groupOf.get(file));
        return { contents: `${readFileSync(path, 'utf8')}\n${importAll(others.flat())}`, loader: 'ts' };
      });
      // A member that is loaded lazily would be an entry point, so a stand-in takes that place.
      build.onResolve({ filter: /^\..*\.ts$/ }, ({ path, kind, resolveDir }) => {
        const file = nameOf(join(resolveDir, path));
        return kind === 'dynamic-import' && groupOf.has(file)
          ? { path: file, namespace: 'member' }
          : undefined;
      });
      build.onLoad({ filter: /./, namespace: 'member' }, ({ path }) => ({
        contents: `${importAll(groupOf.get(path))} export * from ${quoted(path)};`,
        resolveDir: root,
      }));
    },
  };
}
