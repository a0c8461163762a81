import { join } from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished } from 'vitest';
import { issueCode } from '../../src/console/sessions.ts';
import { AuditWriter } from '../../src/guards/audit/writer.ts';
import { createStore, type Store } from '../../src/store/store.ts';
import { textOf } from '../../src/testing/index.ts';
import { CLI, startCli } from '../support/cli.ts';
import { connectClient } from '../support/clients.ts';
import { fromRoot, tempFolder } from '../support/files.ts';

export const SHOP = fromRoot('test/console/shop.mjs');

export function openStore(file: string) {
  const store = createStore({ location: file });
  onTestFinished(() => store.close());
  return store;
}

/** A data folder of the test's own. */
export function newHome() {
  const home = tempFolder();
  return { home, env: { MCPWRIGHT_HOME: home }, store: openStore(join(home, 'store.db')) };
}

/** `mcpwright console`, with no terminal. */
export async function startConsole() {
  const place = newHome();
  const started = startCli(['console', '--port', '0'], place);
  await expect.poll(() => started.output.stderr).toContain('To sign in');
  return { ...place, ...started, url: /http\S+/.exec(started.output.stderr)?.[0] as string };
}

/** A host that starts `mcpwright serve` on stdio, and cannot be asked. */
export async function startHost(env: Record<string, string>, target = SHOP) {
  const args = [CLI, 'serve', target];
  const transport = new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' });
  const client = await connectClient('2025', transport);
  const call = async (name: string, given = {}) => textOf(await client.callTool({ name, arguments: given }));
  return { client, call, pid: transport.pid as number };
}

export function post(url: string, action: string, body: unknown = {}, headers = {}) {
  return fetch(new URL(`/console/api/${action}`, url), {
    method: 'POST',
    body: JSON.stringify(body),
    headers,
  });
}

/** Asks as the page does. */
export async function signIn(url: string, store: Store) {
  const token = await (await post(url, 'signIn', { code: await issueCode(store) })).json();
  const headers = { 'x-console-session': token };
  const ask = async (action: string, body = {}, at = url) => (await post(at, action, body, headers)).json();
  return { token, headers, ask };
}

export async function record(store: Store, calls: object[]) {
  const writer = new AuditWriter({ store, log: console });
  const usual = {
    ...{ id: 0, time: Date.now(), duration: 1, method: 'tools/call', server: 'shop', name: 'count_stock' },
    ...{ caller: 'local', client: null, connection: 'stdio', code: null, arguments: null, result: null },
  };
  for (const call of calls) writer.add({ ...usual, outcome: 'ok', ...call });
  await writer.close();
}
