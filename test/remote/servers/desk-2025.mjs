// A 2025-era server on the first official SDK. desk-2026.mjs offers the same things.
import { setTimeout as sleep } from 'node:timers/promises';
import { completable } from '@modelcontextprotocol/sdk/server/completable.js';
import { McpServer, ResourceTemplate } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import * as types from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';

export function createDesk() {
  const capabilities = { logging: {}, resources: { subscribe: true } };
  const desk = new McpServer({ name: 'desk', version: '1.0.0' }, { capabilities, instructions: 'Be brief.' });
  const subscribed = new Set();
  const waits = { started: 0, cancelled: 0 };
  const tool = (name, inputSchema, run, annotations = { readOnlyHint: true }) =>
    desk.registerTool(name, { inputSchema, annotations }, async (args, extra) => ({
      content: [{ type: 'text', text: await run(args, extra) }],
    }));
  async function askName(message, { sendRequest }) {
    const requestedSchema = { type: 'object', properties: { name: { type: 'string' } } };
    const request = { method: 'elicitation/create', params: { message, requestedSchema } };
    return (await sendRequest(request, types.ElicitResultSchema)).content?.name;
  }

  tool('echo', { text: z.string() }, ({ text }) => text);
  tool(
    'greet',
    { topic: z.string() },
    async ({ topic }, extra) => `${topic}: ${await askName(topic, extra)}`,
  );
  tool(
    'shred',
    {},
    async (_, extra) => `${await askName('Who?', extra)}, ${await askName('Witness?', extra)}`,
    {},
  );
  tool('consult', {}, async (_, { sendRequest }) => {
    const params = { messages: [{ role: 'user', content: { type: 'text', text: 'Advice?' } }], maxTokens: 9 };
    return (await sendRequest({ method: 'sampling/createMessage', params }, types.CreateMessageResultSchema))
      .content.text;
  });
  tool('folders', {}, async (_, { sendRequest }) => {
    const { roots } = await sendRequest({ method: 'roots/list' }, types.ListRootsResultSchema);
    return roots.map(({ uri }) => uri).join();
  });
  tool('work', {}, async (_, { sendNotification, _meta: { progressToken } }) => {
    await sendNotification({ method: 'notifications/message', params: { level: 'info', data: 'Working' } });
    await sendNotification({
      method: 'notifications/progress',
      params: { progressToken, progress: 1, total: 2 },
    });
    await sleep(20);
    return 'Done';
  });
  tool('wait', {}, (_, { signal }) => {
    waits.started++;
    signal.addEventListener('abort', () => waits.cancelled++);
    return new Promise(() => {});
  });
  tool('waits', {}, () => `${waits.started} started, ${waits.cancelled} cancelled`);
  tool('touch', {}, async () => {
    for (const uri of subscribed) await desk.server.sendResourceUpdated({ uri });
    tool('extra', {}, () => 'New');
    return 'Touched';
  });

  const page = (uri, text) => ({ contents: [{ uri: uri.href, text }] });
  const notes = new ResourceTemplate('desk://notes/{id}', { list: undefined, complete: { id: () => ['7'] } });
  desk.registerResource('memo', 'desk://memo', {}, (uri) => page(uri, 'The memo'));
  desk.registerResource('notes', notes, {}, (uri, { id }) => page(uri, `Note ${id}`));
  desk.server.setRequestHandler(
    types.SubscribeRequestSchema,
    ({ params }) => subscribed.add(params.uri) && {},
  );
  desk.registerPrompt(
    'brief',
    { argsSchema: { tone: completable(z.string(), () => ['dry']) } },
    ({ tone }) => ({
      messages: [{ role: 'user', content: { type: 'text', text: `Be ${tone}` } }],
    }),
  );
  return desk;
}

if (process.argv[2] === 'stdio') await createDesk().connect(new StdioServerTransport());
