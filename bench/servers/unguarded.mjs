// node unguarded.mjs stdio|http: the wire and the library alone, which the package has no way to serve.
import { importSource } from '../lib/source.mjs';
import { TOOLS } from './work.mjs';

const parts = await importSource(
  'unguarded',
  `export * from './src/author/index.ts';
   export * from './src/toolchain/endpoint.ts';
   export * from './src/toolchain/http.ts';
   export * from './src/toolchain/runtime.ts';
   export * from './src/wire/stdio.ts';`,
);
const tools = TOOLS.map(({ name, description, shape, run }) => [
  name,
  parts.tool({ description, effect: 'read', input: shape(parts.z), run }),
]);
const runtime = parts.createRuntime();
const service = parts.guarded(
  parts.server({ name: 'bench', tools: Object.fromEntries(tools) }),
  runtime,
  false,
);
const endpoint = parts.createEndpoint(service, runtime);

if (process.argv[2] === 'http') console.error((await parts.serveOnHttp(endpoint, runtime, { port: 0 })).url);
else parts.listenOnStdio(endpoint, { id: 'local' });
process.on('SIGTERM', () => process.exit());
