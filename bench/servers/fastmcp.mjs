// node fastmcp.mjs stdio|http
import { once } from 'node:events';
import { createServer } from 'node:net';
import { FastMCP } from 'fastmcp';
import { z } from 'zod';
import { TOOLS } from './work.mjs';

const server = new FastMCP({ name: 'bench', version: '1.0.0' });
for (const { name, description, shape, run } of TOOLS) {
  server.addTool({ name, description, parameters: shape(z), execute: async (args) => run(args) });
}

if (process.argv[2] === 'http') {
  // It does not say which port it took, so it is given a free one.
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const httpStream = { host: '127.0.0.1', port, enableJsonResponse: true };
  await server.start({ transportType: 'httpStream', httpStream });
  console.error(`http://127.0.0.1:${port}/mcp`);
} else await server.start({ transportType: 'stdio' });
