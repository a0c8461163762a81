import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { onTestFinished } from 'vitest';
import { serveHttp } from '../support/cli.ts';
import { fromRoot, tempFolder } from '../support/files.ts';

const SHOP = `
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { server, tool, z } from '${pathToFileURL(fromRoot('dist/index.js'))}';
const record = (line) => appendFileSync(new URL('ran.txt', import.meta.url), line + '\\n');
export default server({
  name: 'shop',
  tools: {
    whoami: tool({ description: 'Who.', effect: 'read', run: (_, { caller }) => caller.id }),
    order: tool({
      description: 'Order.',
      effect: 'write',
      input: z.object({ wait: z.number().default(0) }),
      run: async ({ wait }) => (record('order'), await sleep(wait), 'ordered by ' + process.pid),
    }),
    wipe: tool({
      description: 'Wipe.',
      effect: 'destroy',
      input: z.object({ shelf: z.string() }),
      run: ({ shelf }) => (record('wipe ' + shelf), 'wiped'),
    }),
  },
});`;

const LOCAL_KEY = 'the-local-key-of-this-test';

/** A project with a server in it and a data folder of its own, for the built command line. */
export function shop(settings: object = {}) {
  const config = { mcpServers: { shop: { module: './shop.mjs', prefix: '' } }, ...settings };
  const cwd = tempFolder({ 'shop.mjs': SHOP, 'shop.json': JSON.stringify(config) });
  const place = { cwd, env: { MCPWRIGHT_HOME: tempFolder(), MCPWRIGHT_API_KEY: LOCAL_KEY } };
  const file = join(cwd, 'ran.txt');
  return {
    place,
    serve: (...flags: string[]) => serveHttp(['shop.json', ...flags], place),
    ran: () => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []),
  };
}

/** A client that cannot be asked questions. */
export async function overHttp(url: string, token = LOCAL_KEY) {
  const client = new Client({ name: 'test', version: '1.0.0' });
  const headers = { authorization: `Bearer ${token}` };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  return client;
}

export const toolNames = async (client: Client) => (await client.listTools()).tools.map(({ name }) => name);

/** The reply to a bare request with this token. */
export function knock(url: string, token: string) {
  return fetch(url, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' }),
  });
}
