// node sdk-v1.mjs stdio|http: the official SDK v1, with a server for each session as its docs advise.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { z } from 'zod';
import { asResult, listen, TOOLS } from './work.mjs';

const server = new McpServer({ name: 'bench', version: '1.0.0' });
for (const { name, description, shape, run } of TOOLS) {
  server.registerTool(name, { description, inputSchema: shape(z) }, (args) => asResult(run(args)));
}

if (process.argv[2] === 'http') {
  // The benchmark opens one session.
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    enableJsonResponse: true,
  });
  await server.connect(transport);
  listen(createServer((request, response) => transport.handleRequest(request, response)));
} else await server.connect(new StdioServerTransport());
