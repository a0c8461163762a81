// node tmcp.mjs stdio|http [srvx]: tmcp's docs give two ways onto Node's HTTP server, and both are run.
import { createServer } from 'node:http';
import { ZodJsonSchemaAdapter } from '@tmcp/adapter-zod';
import { McpServer } from 'tmcp';
import { z } from 'zod';
import { asResult, listen, TOOLS } from './work.mjs';

const server = new McpServer(
  { name: 'bench', version: '1.0.0', description: 'Benchmark' },
  { adapter: new ZodJsonSchemaAdapter(), capabilities: { tools: { listChanged: true } } },
);
for (const { name, description, shape, run } of TOOLS) {
  server.tool({ name, description, schema: shape(z) }, (args) => asResult(run(args)));
}

if (process.argv[2] === 'http') {
  const { HttpTransport } = await import('@tmcp/transport-http');
  const transport = new HttpTransport(server, { path: '/mcp' });
  const respond = async (request) =>
    (await transport.respond(request)) ?? new Response(null, { status: 404 });
  const adapt =
    process.argv[3] === 'srvx'
      ? (await import('srvx/node')).toNodeHandler
      : (await import('@remix-run/node-fetch-server')).createRequestListener;
  listen(createServer(adapt(respond)));
} else {
  const { StdioTransport } = await import('@tmcp/transport-stdio');
  new StdioTransport(server).listen();
}
