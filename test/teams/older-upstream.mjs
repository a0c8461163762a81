// A 2025-era server, which keeps its call open while it asks.
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';

const older = new McpServer({ name: 'older', version: '1' });
const requestedSchema = { type: 'object', properties: { name: { type: 'string' } } };
const ask = async (message) => (await older.server.elicitInput({ message, requestedSchema })).content.name;

older.registerTool('greet', { annotations: { readOnlyHint: true } }, async () => ({
  content: [{ type: 'text', text: `Hello, ${await ask('First name?')} ${await ask('Last name?')}` }],
}));
await older.connect(new StdioServerTransport());
