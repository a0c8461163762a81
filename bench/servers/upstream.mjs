// What the proxies stand in front of: a 2025-era stdio server, as most third-party servers are.
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';
import { asResult } from './work.mjs';

const server = new McpServer({ name: 'upstream', version: '1.0.0' });
const add = { inputSchema: z.object({ a: z.number(), b: z.number() }), annotations: { readOnlyHint: true } };
server.registerTool('add', add, ({ a, b }) => asResult(String(a + b)));
await server.connect(new StdioServerTransport());
