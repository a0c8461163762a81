// node mcpwright.mjs stdio|http
import { serve, server, tool, z } from '../../dist/index.js';
import { TOOLS } from './work.mjs';

const tools = TOOLS.map(({ name, description, shape, run }) => [
  name,
  tool({ description, effect: 'read', input: shape(z), run }),
]);

const { url } = await serve(server({ name: 'bench', tools: Object.fromEntries(tools) }), {
  http: process.argv[2] === 'http' ? 0 : undefined,
  policy: { rateLimit: '1000000000/min' },
});
if (url) console.error(url);
