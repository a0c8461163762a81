// node sdk.mjs stdio|http: the official SDK v2, with a server factory as its docs advise.
import { createServer } from 'node:http';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';
import { asResult, listen, TOOLS } from './work.mjs';

const tools = TOOLS.map((each) => ({ ...each, inputSchema: each.shape(z) }));

function create() {
  const server = new McpServer({ name: 'bench', version: '1.0.0' });
  for (const { name, description, inputSchema, run } of tools) {
    server.registerTool(name, { description, inputSchema }, (args) => asResult(run(args)));
  }
  return server;
}

if (process.argv[2] === 'http') {
  const { toNodeHandler } = await import('@modelcontextprotocol/node');
  listen(createServer(toNodeHandler(createMcpHandler(create))));
} else serveStdio(create);
