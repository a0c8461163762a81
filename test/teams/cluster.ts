import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import {
  type ElicitResult,
  SSEClientTransport,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { serveHttp } from '../support/cli.ts';
import { connectClient } from '../support/clients.ts';
import { tempFolder } from '../support/files.ts';
import { startPostgres } from '../support/postgres.ts';

export const KEY = 'the-key-that-replicas-share';
export const PASSWORD = 'hunter2-of-the-database';

/** A PostgreSQL server for the tests of one `describe`. */
export function usePostgres() {
  let server: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server.stop());
  return {
    port: () => server.port,
    admin: (sql: string) => server.admin(sql),
    newStore: (port = server.port) =>
      `postgres://postgres:${PASSWORD}@127.0.0.1:${port}/postgres?schema=s${randomUUID().slice(0, 8)}`,
  };
}

/** The network between the replicas and a port on loopback. */
export async function cable(port: number) {
  const sockets = new Set<Socket>();
  let state: 'up' | 'cut' | 'silent' = 'up';
  const server = createServer((near) => {
    if (state === 'cut') return void near.destroy();
    const far = connect(port, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from.on('data', (bytes) => state === 'up' && to.write(bytes));
      from.on('error', () => {}).on('close', () => to.destroy());
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  function set(next: typeof state) {
    state = next;
    if (next !== 'silent') for (const socket of sockets) socket.destroy();
  }
  onTestFinished(() => {
    set('cut');
    server.close();
  });
  return { port: (server.address() as AddressInfo).port, set };
}

/** Processes that share nothing but the store and the local key. */
export function startReplicas(count: number, config: object) {
  const cwd = tempFolder({ 'team.json': JSON.stringify(config) });
  const start = () =>
    serveHttp(['team.json'], { cwd, env: { MCPWRIGHT_HOME: tempFolder(), MCPWRIGHT_API_KEY: KEY } });
  return Promise.all(Array.from({ length: count }, start));
}

/** A client whose every request goes to the next of `urls`, which the test may change. */
export function roaming(
  era: '2025' | '2026' | 'sse',
  urls: string[],
  { key = KEY, onQuestion }: { key?: string; onQuestion?(question): ElicitResult } = {},
) {
  let turn = 0;
  function balanced(given, init) {
    const url = new URL(given);
    url.port = new URL(urls[turn++ % urls.length] as string).port;
    const headers = new Headers(init?.headers);
    headers.set('authorization', `Bearer ${key}`);
    return fetch(url, { ...init, headers });
  }
  const transport =
    era === 'sse'
      ? new SSEClientTransport(new URL('/sse', urls[0]), { fetch: balanced })
      : new StreamableHTTPClientTransport(new URL(urls[0] as string), { fetch: balanced });
  const capabilities = onQuestion ? { elicitation: { form: {} } } : {};
  return connectClient(era === '2026' ? era : '2025', transport, { capabilities }, (client) => {
    if (onQuestion) client.setRequestHandler('elicitation/create', ({ params }) => onQuestion(params));
  });
}

export function post(url: string, message: object, headers = {}) {
  return fetch(url, {
    method: 'POST',
    headers: { authorization: `Bearer ${KEY}`, 'content-type': 'application/json', ...headers },
    body: JSON.stringify(message),
  });
}
