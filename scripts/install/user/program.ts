// A user's own program, which uses every subpath and the libraries that load on first use.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createStore, remote, serve, z } from 'mcpwright';
import { agent } from 'mcpwright/agent';
import { createRedactor, readAudit } from 'mcpwright/guards';
import schema from 'mcpwright/schema.json' with { type: 'json' };
import { api, database } from 'mcpwright/servers';
import { connect, textOf } from 'mcpwright/testing';
import { stock } from './server.js';

export const store = createStore({ location: ':memory:' });
export const redactor = createRedactor();
export const client = await connect(stock, { store });
const { structuredContent } = await client.callTool({ name: 'check_stock', arguments: { product: 'tea' } });
assert.deepEqual(structuredContent, { units: 3 });
await client.close();
const records = [];
for await (const record of readAudit(store, {})) records.push(record);
assert.match(JSON.stringify(records), /check_stock/);
assert.ok(schema.properties.mcpServers);

export async function misuses() {
  // @ts-expect-error: a call needs a name
  await client.callTool({});
  // @ts-expect-error: a model is required
  agent(stock, {});
  // @ts-expect-error: a URL is required
  database({});
  // @ts-expect-error: a store is not a path
  readAudit('store.db', {});
  const tables = await store.open<{ shelves: { id: number } }>({ name: 'own', migrations: [] });
  // @ts-expect-error: no such table
  tables.selectFrom('selves');
}

async function ask(service: Parameters<typeof connect>[0], name: string, given = {}): Promise<string> {
  const client = await connect(service);
  return textOf(await client.callTool({ name, arguments: given }).finally(() => client.close()));
}

const serving = await serve(stock, { http: { port: 0, authenticate: false }, ownProcess: false });
assert.match(await ask(remote(String(serving.url)), 'check_stock', { product: 'rice' }), /"units":4/);
await serving.close();

const standIn = createServer((request, response) => {
  const status = request.method === 'GET' ? 200 : 400;
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ error: { type: 'echo', message: `Reached ${request.url}` }, type: 'error' }));
}).listen(0, '127.0.0.1');
await once(standIn, 'listening');
const { port } = standIn.address() as AddressInfo;
const baseUrl = `http://127.0.0.1:${port}`;

writeFileSync('api.yaml', 'openapi: 3.1.0\npaths:\n  /ping:\n    get:\n      operationId: ping\n');
assert.match(await ask(await api({ openapi: 'api.yaml', baseUrl }), 'ping'), /Reached \/ping/);

for (const model of ['anthropic/any', 'openai/any']) {
  const assistant = agent(stock, { model, baseUrl: `${baseUrl}/v1`, apiKey: 'not-a-real-key' });
  const events = [];
  for await (const event of assistant.send('Do we have tea?')) events.push(event);
  assert.match(JSON.stringify(events), /Reached \/v1\/(messages|chat)/);
  await assistant.close();
}
standIn.closeAllConnections();
await once(standIn.close(), 'close');

writeFileSync('empty.db', '');
assert.match(await ask(database({ url: 'sqlite:empty.db' }), 'query', { sql: 'select 6 * 7' }), /42/);
// The stand-in's port is closed now, and each driver gets as far as finding that out.
for (const engine of ['postgres', 'mysql']) {
  const absent = database({ url: `${engine}://user@127.0.0.1:${port}/shop` });
  assert.match(await ask(absent, 'list_tables'), /ECONNREFUSED/);
}

z.config(z.locales.ja());
assert.match(z.string().safeParse(1).error?.message ?? '', /無効/);
