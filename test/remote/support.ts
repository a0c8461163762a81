import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Client } from '@modelcontextprotocol/client';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { onTestFinished } from 'vitest';
import type { Service } from '../../src/core/service.ts';
import { type ConnectOptions, connect, textOf } from '../../src/testing/index.ts';
import { serve } from '../../src/toolchain/serve.ts';
import { fromRoot, tempFolder } from '../support/files.ts';
import { createDesk } from './servers/desk-2025.mjs';

export const script = (name: string, ...args: string[]) => ({
  command: process.execPath,
  args: [fromRoot(`test/remote/servers/${name}.mjs`), ...args],
});

/** A client that is closed, with its service, when the test ends. */
export async function open(service: Service, options: ConnectOptions = {}) {
  const client = await connect(service, { logLevel: 'silent', ...options });
  onTestFinished(() => client.close());
  return client;
}

export const call = async (client: Client, name: string, args: Record<string, unknown> = {}) =>
  textOf(await client.callTool({ name, arguments: args }));

/** Without the pager that the guards add. */
export const toolNames = async (client: Client) =>
  (await client.listTools()).tools.map(({ name }) => name).filter((name) => name !== 'read_more');

/** The server that misbehaves on request, and what it has been through. */
export function unruly(env: Record<string, string> = {}) {
  const journal = join(tempFolder(), 'journal');
  const lines = () => (existsSync(journal) ? readFileSync(journal, 'utf8').trim().split('\n') : []);
  return {
    target: { ...script('unruly'), env: { JOURNAL: journal, ...env } },
    count: (event: string) => lines().filter((line) => line.replace(/^\d+ /, '') === event).length,
    pids: () =>
      lines()
        .flatMap((line) => /^(\d+) start|helper (\d+)/.exec(line)?.slice(1).filter(Boolean) ?? [])
        .map(Number),
    signal: (what: 'mended' | 'released') => writeFileSync(`${journal}.${what}`, ''),
  };
}

export function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    // In a container nobody may collect an orphan that has ended.
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export async function listen(handler: RequestListener) {
  const listener = createServer(handler).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  onTestFinished(() => listener.close().closeAllConnections());
  return `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
}

/** The 2025-era desk on Streamable HTTP at /mcp, and on HTTP+SSE at /sse. */
export function desk2025() {
  const sessions = new Map<string, StreamableHTTPServerTransport | SSEServerTransport>();
  const handler: RequestListener = async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://127.0.0.1');
    const id = searchParams.get('sessionId') ?? request.headers['mcp-session-id'];
    const known = sessions.get(String(id));
    if (known instanceof SSEServerTransport) return known.handlePostMessage(request, response);
    if (known) return known.handleRequest(request, response);
    if (pathname === '/sse' && request.method === 'GET') {
      const transport = new SSEServerTransport('/messages', response);
      sessions.set(transport.sessionId, transport);
      return createDesk().connect(transport);
    }
    if (id || pathname !== '/mcp') return response.writeHead(404).end();
    const transport: StreamableHTTPServerTransport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => void sessions.set(made, transport),
    });
    await createDesk().connect(transport);
    return transport.handleRequest(request, response);
  };
  return { handler, sessions };
}

/** Serves on a free loopback port until the test ends. */
export async function serveOnHttp(service: Service, port = 0) {
  const serving = await serve(service, {
    http: { port, authenticate: false },
    ownProcess: false,
    approveAll: true,
    store: ':memory:',
    logLevel: 'silent',
    drainTimeout: 100,
  });
  onTestFinished(serving.close);
  return serving as typeof serving & { url: string };
}
