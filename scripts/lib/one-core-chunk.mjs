// esbuild makes a chunk for each set of entry points that share a file, which would scatter src/core over
// dozens of tiny files, each costing more to load than to run. Making every module import all of it keeps it whole.
import { readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';

export const oneCoreChunk = (source) => ({
  name: 'one-core-chunk',
  setup(build) {
    const core = join(source, 'core');
    const imports = readdirSync(core).map((file) => `import ${JSON.stringify(join(core, file))};`);
    build.onLoad({ filter: /\.ts$/ }, ({ path }) => {
      if (!path.startsWith(source + sep) || path.startsWith(core + sep)) return undefined;
      return { contents: `${readFileSync(path, 'utf8')}\n${imports.join('')}`, loader: 'ts' };
    });
  },
});
