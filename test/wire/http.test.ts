import { readFileSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { serve } from 'mcpwright';
import { textOf } from 'mcpwright/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createKitchen } from '../fixtures/kitchen.mjs';
import { runCli, serveHttp, startCli } from '../support/cli.ts';
import { connectClient, envelope, initialize, KITCHEN, rpc } from '../support/clients.ts';
import { tempFolder } from '../support/files.ts';

/** Unlike fetch, this can set Host and Origin. */
function send(url, body, headers = {}, method = 'POST') {
  return new Promise((resolve, reject) => {
    const all = { 'content-type': 'application/json', accept: 'application/json', ...headers };
    const outgoing = request(url, { method, headers: all }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      resolve({ status: response.statusCode, headers: response.headers, body: text && JSON.parse(text) });
    });
    outgoing.on('error', reject).end(typeof body === 'object' ? JSON.stringify(body) : body);
  });
}

const as = (caller) => ({ authorization: `Bearer ${caller}` });
const ping = rpc(1, 'ping');

/** In these tests a token is its caller's name. */
async function serveKitchen(http = {}, options = {}) {
  const serving = await serve(createKitchen(), {
    http: { port: 0, authenticate: (id) => ({ id }), ...http },
    store: ':memory:',
    ownProcess: false,
    ...options,
  });
  onTestFinished(() => serving.close());
  return serving;
}

const clientOf = (url, era, caller) =>
  connectClient(
    era,
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: as(caller) } }),
  );

function callModern(url, caller, params, headers = {}) {
  const mirrored = {
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': 'tools/call',
    'mcp-name': params.name,
  };
  const message = rpc(1, 'tools/call', { ...params, _meta: envelope({ elicitation: {} }) });
  return send(url, message, { ...as(caller), ...mirrored, ...headers });
}

describe('getting in', () => {
  test('a revoked token loses its open streams, and nobody else does', async () => {
    const valid = new Set(['alice', 'bob']);
    const { url } = await serveKitchen({ authenticate: (id) => (valid.has(id) ? { id } : undefined) });
    const listen = rpc(1, 'subscriptions/listen', {
      notifications: { toolsListChanged: true },
      _meta: envelope(),
    });
    const headers = {
      'content-type': 'application/json',
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': listen.method,
    };
    const openStream = (address, options, body?) =>
      new Promise((resolve) => request(address, options, (response) => resolve(response.resume())).end(body));
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const [alices, bobs] = await Promise.all(
      [...valid].map((caller) =>
        Promise.all([
          openStream(new URL('/sse', url), { headers: as(caller) }),
          openStream(url, { method: 'POST', headers: { ...headers, ...as(caller) } }, JSON.stringify(listen)),
        ]),
      ),
    );
    valid.delete('alice');
    await vi.advanceTimersByTimeAsync(10_000);
    vi.useRealTimers();
    await expect.poll(() => alices.map((stream) => stream.destroyed)).toEqual([true, true]);
    expect(bobs.map((stream) => [stream.statusCode, stream.destroyed])).toEqual([
      [200, false],
      [200, false],
    ]);
  });

  test('needs a key, which is generated once and kept private', async () => {
    const env = { MCPWRIGHT_HOME: tempFolder() };
    const [first, second] = await Promise.all([serveHttp([KITCHEN], { env }), serveHttp([KITCHEN], { env })]);
    const file = join(env.MCPWRIGHT_HOME, 'api-key');
    const key = readFileSync(file, 'utf8').trim();
    if (process.platform !== 'win32') expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(first.output.stderr).not.toContain(key);

    expect(await send(first.url, ping)).toMatchObject({
      status: 401,
      headers: { 'www-authenticate': 'Bearer realm="mcpwright"' },
    });
    expect((await send(first.url, ping, as(`${key.slice(0, -1)}!`))).status).toBe(401);
    expect((await send(new URL('/sse', first.url), undefined, {}, 'GET')).status).toBe(401);
    for (const { url } of [first, second]) expect((await send(url, ping, as(key))).body.result).toEqual({});
    expect(await send(new URL('/healthz', first.url), undefined, {}, 'GET')).toMatchObject({
      status: 200,
      body: { status: 'ok' },
    });
  });

  test('--no-auth is refused off loopback, and a taken or mistyped port is named', async () => {
    expect(await runCli(['serve', KITCHEN, '--http', '0.0.0.0:0', '--no-auth'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Drop --no-auth'),
    });
    const PORT = new URL((await serveKitchen()).url).port;
    const taken = startCli(['serve', KITCHEN, '--http'], { env: { PORT } });
    expect(await taken.exited).toBe(2);
    expect(taken.output.stderr).toContain(`Port ${PORT} is already in use`);
    expect((await runCli(['serve', '--http', 'stock.ts'])).stderr).toContain('put targets before --http');
  });

  test('other hosts and origins are refused, and CORS is given only where configured', async () => {
    const { url } = await serveKitchen({
      allowedOrigins: ['https://app.example.com/'],
      allowedHosts: ['MCP.example.com'],
    });
    const status = async (headers) => (await send(url, ping, { ...as('ann'), ...headers })).status;
    expect(await status({ host: 'rebound.example.com' })).toBe(403);
    expect(await status({ host: 'localhost.example.com' })).toBe(403);
    expect(await status({ host: 'mcp.example.com' })).toBe(200);
    for (const origin of ['https://other.example.com', 'http://localhost:1', 'null'])
      expect(await status({ origin })).toBe(403);
    expect(await status({ 'content-type': 'text/plain' })).toBe(415);

    const preflight = (origin) =>
      send(url, undefined, { origin, 'access-control-request-headers': 'authorization' }, 'OPTIONS');
    expect(await preflight('https://app.example.com')).toMatchObject({
      status: 204,
      headers: {
        'access-control-allow-origin': 'https://app.example.com',
        'access-control-allow-headers': 'authorization',
      },
    });
    expect((await preflight('https://other.example.com')).headers).not.toHaveProperty(
      'access-control-allow-origin',
    );
  });
});

test('bad bodies and headers get a JSON-RPC error', async () => {
  const { url } = await serveKitchen();
  const post = (body, headers = {}) => send(url, body, { ...as('ann'), ...headers });
  expect(await post('{')).toMatchObject({ status: 400, body: { error: { code: -32700 } } });
  expect(await post(rpc(2, 'tools/call', 'x'))).toMatchObject({
    status: 400,
    body: { id: 2, error: { code: -32602 } },
  });
  expect(await post(rpc(3, 'ping', { a: 'x'.repeat(20 * 1024 * 1024) }))).toMatchObject({
    status: 413,
    body: { id: 3 },
  });
  expect((await post(ping, { 'mcp-protocol-version': '2023-01-01' })).status).toBe(400);
  expect(await callModern(url, 'ann', { name: 'whoami' }, { 'mcp-name': 'echo' })).toMatchObject({
    status: 400,
    body: { error: { code: -32020 } },
  });
  expect((await post(ping)).status).toBe(200);
});

describe('2026-07-28 callers share one SDK server', () => {
  test('and their replies, progress, identity and state never cross, though their ids are the same', async () => {
    const { url } = await serveKitchen();
    const callers = Array.from({ length: 20 }, (_, index) => `caller${index}`);
    const clients = await Promise.all(callers.map((caller) => clientOf(url, '2026', caller)));
    const seen = await Promise.all(
      clients.map(async (client, index) => {
        const progress = [];
        const onprogress = ({ message }) => progress.push(message);
        const result = await client.callTool(
          { name: 'count', arguments: { label: callers[index], steps: 3 } },
          { onprogress },
        );
        const { caller } = (await client.callTool({ name: 'whoami' })).structuredContent;
        return [textOf(result), caller, ...progress, textOf(await client.callTool({ name: 'remember' }))];
      }),
    );
    expect(seen).toEqual(callers.map((caller) => [...Array(5).fill(caller), '1']));
  });

  test("and one cannot cancel another's call", async () => {
    const { url } = await serveKitchen();
    const [ann, bob] = await Promise.all([clientOf(url, '2026', 'ann'), clientOf(url, '2026', 'bob')]);
    const cancels = [new AbortController(), new AbortController()];
    [ann, bob].map((client, index) =>
      client.callTool({ name: 'wait' }, { signal: cancels[index].signal }).catch(() => {}),
    );
    const counts = async () => (await ann.callTool({ name: 'counts' })).structuredContent;
    await expect.poll(counts).toMatchObject({ waiting: 2 });

    for (let requestId = 0; requestId < 10; requestId++) {
      const notice = {
        jsonrpc: '2.0',
        method: 'notifications/cancelled',
        params: { requestId, _meta: envelope() },
      };
      expect((await send(url, notice, as('eve'))).status).toBe(202);
    }
    cancels[0].abort();
    await expect.poll(counts).toMatchObject({ aborted: 1 });
    await sleep(50);
    expect(await counts()).toMatchObject({ aborted: 1 });
    cancels[1].abort();
  });

  test('and the state of a question opens only for the same caller and call, in any process on the store', async () => {
    const store = join(tempFolder(), 'store.db');
    const [one, two] = await Promise.all([serveKitchen({}, { store }), serveKitchen({}, { store })]);
    const { inputRequests, requestState } = (await callModern(one.url, 'ann', { name: 'cook' })).body.result;
    const inputResponses = { [Object.keys(inputRequests)[0]]: { action: 'accept' } };
    const retry = async (caller, changes) =>
      (await callModern(two.url, caller, { name: 'cook', inputResponses, requestState, ...changes })).body;
    const questionIn = ({ result }) => Object.values(result.inputRequests)[0].params.message;

    expect(questionIn(await retry('ann'))).toBe('Which dish?');
    expect(questionIn(await retry('ann', { requestState: undefined }))).toBe('May the kitchen cook?');
    expect((await retry('bob')).error.code).toBe(-32602);
    for (const changes of [
      { name: 'survey' },
      { arguments: { more: 1 } },
      { requestState: `${requestState}00` },
    ]) {
      expect((await retry('ann', changes)).error.code).toBe(-32602);
    }
  });
});

describe('a 2025-era session', () => {
  const open = async (url, caller) => (await send(url, initialize(), as(caller))).headers['mcp-session-id'];
  const status = async (url, caller, id, method?) =>
    (await send(url, method ? undefined : ping, { ...as(caller), 'mcp-session-id': id }, method)).status;

  test('belongs to its caller, and ends on DELETE', async () => {
    const { url } = await serveKitchen();
    const id = await open(url, 'ann');
    for (const method of [undefined, 'GET', 'DELETE']) expect(await status(url, 'bob', id, method)).toBe(404);
    expect(await status(url, 'ann', id)).toBe(200);
    expect(await status(url, 'ann', id, 'DELETE')).toBe(200);
    expect(await status(url, 'ann', id)).toBe(404);
  });

  test('expires when idle', async () => {
    const { url } = await serveKitchen({ sessionIdleMs: 1 });
    const id = await open(url, 'ann');
    await sleep(20);
    expect(await status(url, 'ann', id)).toBe(404);
  });

  test('is not pushed out by a caller who opens many', async () => {
    const { url } = await serveKitchen({ maxSessions: 4 });
    const anns = await open(url, 'ann');
    const bobs = [];
    for (let count = 0; count < 10; count++) bobs.push(await open(url, 'bob'));
    expect(await status(url, 'ann', anns)).toBe(200);
    const statuses = await Promise.all(bobs.map((id) => status(url, 'bob', id)));
    expect(statuses).toEqual([...Array(7).fill(404), 200, 200, 200]);
  });
});

test.skipIf(process.platform === 'win32').each(['SIGTERM', 'SIGINT'])(
  '%s lets a call finish, then exits',
  async (signal) => {
    const server = await serveHttp([KITCHEN, '--no-auth']);
    const client = await clientOf(server.url, '2026', 'anyone');
    const subscription = await client.listen({ toolsListChanged: true });
    const onprogress = () => server.child.kill(signal);
    expect(textOf(await client.callTool({ name: 'nap', arguments: { ms: 300 } }, { onprogress }))).toBe(
      'Rested.',
    );
    expect(await subscription.closed).toBe('graceful');
    expect(await server.exited).toBe(0);
  },
);
