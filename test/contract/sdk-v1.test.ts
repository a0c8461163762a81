import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, serveHttp } from '../support/cli.ts';
import { KITCHEN, UNRULY } from '../support/clients.ts';

const env = { MCPWRIGHT_API_KEY: 'a-key-for-tests' };
const requestInit = { headers: { authorization: `Bearer ${env.MCPWRIGHT_API_KEY}` } };
const stdio = (target) =>
  new StdioClientTransport({
    command: process.execPath,
    args: [CLI, 'serve', target],
    env: process.env,
    stderr: 'ignore',
  });

const TRANSPORTS = {
  stdio: async () => stdio(KITCHEN),
  http: async () =>
    new StreamableHTTPClientTransport(new URL((await serveHttp([KITCHEN], { env })).url), { requestInit }),
  sse: async () =>
    new SSEClientTransport(new URL('/sse', (await serveHttp([KITCHEN], { env })).url), { requestInit }),
};

async function open(transport) {
  const client = new Client({ name: 'v1', version: '1' }, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: { name: 'rice' } }));
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}

test.each(Object.keys(TRANSPORTS))('an SDK v1 client works over %s', async (name) => {
  const client = await open(await TRANSPORTS[name]());
  expect(client.getServerVersion()).toMatchObject({ name: 'kitchen', version: '1.2.3' });
  expect(client.getInstructions()).toBe('Order food.');
  expect((await client.listTools()).tools.map((tool) => tool.name)).toContain('add');
  expect((await client.callTool({ name: 'add', arguments: { a: 1 } })).structuredContent).toEqual({ sum: 2 });
  expect((await client.callTool({ name: 'cook' })).content).toEqual([
    { type: 'text', text: 'rice with rice' },
  ]);
  expect((await client.readResource({ uri: 'menu://today' })).contents).toMatchObject([{ text: 'soup' }]);
  expect((await client.getPrompt({ name: 'interview' })).messages).toMatchObject([
    { content: { text: 'Cook rice.' } },
  ]);
});

test.each(['huge', 'huge_json'])(
  'a 6 MB result (%s) is capped, says how to get the rest, and the client stays connected',
  async (name) => {
    const client = await open(stdio(UNRULY));
    const result = await client.callTool({ name });
    expect(JSON.stringify(result).length).toBeLessThan(250_000);
    expect(JSON.stringify(result.content)).toContain('read_more');
    expect((await client.callTool({ name: 'nothing' })).isError).toBeFalsy();
  },
);
