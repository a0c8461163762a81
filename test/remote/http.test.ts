import { createHash } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { failureOf } from '../../src/core/outcomes.ts';
import { dataFolder } from '../../src/core/paths.ts';
import { remote } from '../../src/wire/remote/index.ts';
import { runCli, startCli } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';
import { createDesk } from './servers/desk-2026.mjs';
import { call, desk2025, listen, open, serveOnHttp } from './support.ts';

test('headers are sent, and a refusal repeats neither them nor the address', async () => {
  const { handler } = desk2025();
  const origin = await listen((request, response) =>
    request.headers.authorization === 'Bearer right-key-123'
      ? handler(request, response)
      : response.writeHead(401).end(`Bad ${request.headers.authorization} at ${request.url}`),
  );
  const withKey = (key: string) =>
    open(remote({ url: `${origin}/mcp?token=${key}`, headers: { Authorization: `Bearer ${key}` } }), {
      guards: false,
    });
  expect(await call(await withKey('right-key-123'), 'echo', { text: 'in' })).toBe('in');
  const refusal = await call(await withKey('wrong-key-456'), 'echo', { text: 'in' });
  expect(refusal).toMatch(/HTTP 401.*"headers"/);
  expect(refusal).not.toContain('wrong-key');
});

test('a server elsewhere is reached through the proxy of the environment, and a local one directly', async () => {
  const { handler } = desk2025();
  const proxied = new Set<string>();
  const origin = await listen((request, response) => {
    if (request.url?.startsWith('http:')) proxied.add(new URL(request.url).hostname);
    return handler(request, response);
  });
  for (const url of [`${origin}/mcp`, `${origin.replace('127.0.0.1', 'desk.localhost')}/mcp`]) {
    const { stdout } = await runCli(['call', 'echo', 'text=hello', '--on', url, '--yes'], {
      env: { HTTP_PROXY: origin },
    });
    expect(stdout).toContain('hello');
  }
  expect([...proxied]).toEqual(['desk.localhost']);
});

test('the local key is not sent to another program on this machine', async () => {
  const { handler } = desk2025();
  const keys = new Set<string | undefined>();
  const origin = await listen(
    (request, response) => keys.add(request.headers.authorization) && handler(request, response),
  );
  const { stdout } = await runCli(['call', 'echo', 'text=hello', '--on', `${origin}/mcp`], {
    env: { MCPWRIGHT_API_KEY: 'the-local-key-0123456789' },
  });
  expect(stdout).toContain('hello');
  expect([...keys]).toEqual([undefined]);
});

test('a wrong address or header is explained', async () => {
  const page = await listen((_, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end('<html>'),
  );
  await expect((await open(remote(page))).listTools()).rejects.toThrow(/often ends in \/mcp/);
  expect(() => remote('example.com/mcp')).toThrow(/starts with http/);
  expect(() => remote({ url: page, headers: { 'X-Key': '你的密钥' } })).toThrow(/"X-Key" has a character/);
});

test('a session that the server has forgotten is opened again', async () => {
  const { handler, sessions } = desk2025();
  const client = await open(remote(`${await listen(handler)}/mcp`), { guards: false });
  await call(client, 'echo', { text: 'first' });
  sessions.clear();
  expect(await call(client, 'echo', { text: 'second' })).toBe('second');
});

test.each(['mcp', 'sse'])('a stream that breaks mid-call at /%s leaves the outcome unknown', async (path) => {
  const { handler } = desk2025();
  const sockets = new Set<{ destroy(): void }>();
  const origin = await listen(
    (request, response) => sockets.add(request.socket) && handler(request, response),
  );
  const client = await open(remote(`${origin}/${path}`), { guards: false });
  const waiting = client.callTool({ name: 'wait', arguments: {} });
  await expect.poll(() => call(client, 'waits')).toMatch('1 started');
  for (const socket of sockets) socket.destroy();
  expect(failureOf(await waiting)?.code).toBe('outcome_unknown');
  await expect.poll(() => call(client, 'echo', { text: 'back' })).toBe('back');
});

test('a server that is down is unreachable, and works again when it is back', async () => {
  const first = await serveOnHttp(createDesk());
  const service = remote(first.url);
  const client = await open(service, { guards: false });
  await call(client, 'echo', { text: 'up' });
  await first.close();
  const echo = () => client.callTool({ name: 'echo', arguments: { text: 'up' } });
  await expect.poll(async () => failureOf(await echo())?.code).toBe('unreachable');
  await expect.poll(() => service.status().state).toBe('failed');
  await serveOnHttp(createDesk(), Number(new URL(first.url).port));
  await expect.poll(async () => failureOf(await echo())).toBeUndefined();
});

describe('OAuth', () => {
  /** The desk behind an authorization server that agrees at once, and whose refresh tokens work once. */
  async function protectedDesk() {
    const { handler } = desk2025();
    const state = { issued: 0, valid: '', refresh: '', challenge: '' };
    const origin: string = await listen(async (request, response) => {
      const { pathname, searchParams: query } = new URL(request.url ?? '', origin);
      const json = (body: unknown, status = 200) =>
        response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
      if (pathname.includes('oauth-protected-resource'))
        return json({ resource: `${origin}/mcp`, authorization_servers: [origin] });
      if (pathname.includes('oauth-authorization-server')) {
        const endpoints = ['authorization', 'token', 'registration'].map((name) => [
          `${name}_endpoint`,
          `${origin}/${name}`,
        ]);
        return json({ issuer: origin, ...Object.fromEntries(endpoints), response_types_supported: ['code'] });
      }
      if (pathname === '/registration')
        return json({ ...JSON.parse(await text(request)), client_id: 'made' }, 201);
      if (pathname === '/authorization') {
        state.challenge = query.get('code_challenge') ?? '';
        return response
          .writeHead(302, { location: `${query.get('redirect_uri')}?code=c&state=${query.get('state')}` })
          .end();
      }
      if (pathname === '/token') {
        const form = new URLSearchParams(await text(request));
        const proof = createHash('sha256')
          .update(form.get('code_verifier') ?? '')
          .digest('base64url');
        if (proof !== state.challenge && form.get('refresh_token') !== state.refresh)
          return json({ error: 'invalid_grant' }, 400);
        Object.assign(state, { valid: `access-${++state.issued}`, refresh: `refresh-${state.issued}` });
        return json({ token_type: 'Bearer', access_token: state.valid, refresh_token: state.refresh });
      }
      if (request.headers.authorization === `Bearer ${state.valid}`) return handler(request, response);
      return response.writeHead(401, { 'www-authenticate': 'Bearer realm="desk"' }).end();
    });
    return { url: `${origin}/mcp`, state };
  }

  test('login keeps private tokens, which a running gateway picks up and refreshes', async () => {
    const { url, state } = await protectedDesk();
    const client = await open(remote(url, { name: 'desk' }), { guards: false });
    expect(await call(client, 'echo', { text: 'in' })).toContain('mcpwright login desk');

    const cwd = tempFolder({ 'mcp.json': JSON.stringify({ mcpServers: { desk: { url } } }) });
    const { output, exited } = startCli(['login', 'desk', '--on', 'mcp.json', '--no-browser'], { cwd });
    await expect.poll(() => output.stderr).toMatch(/http:\S+\n/);
    const page = new URL(/http:\S+/.exec(output.stderr)?.[0] as string);
    expect((await fetch(`${page.searchParams.get('redirect_uri')}?code=forged&state=guess`)).status).toBe(
      404,
    );
    expect(await (await fetch(page)).text()).toMatch(/close this page/);
    expect(await exited).toBe(0);
    const folder = join(dataFolder(), 'oauth');
    const modes = readdirSync(folder).map((file) => statSync(join(folder, file)).mode & 0o777);
    if (process.platform !== 'win32') expect(modes).toEqual([0o600]);
    await expect.poll(() => call(client, 'echo', { text: 'in' })).toBe('in');

    state.valid = 'expired';
    const texts = ['a', 'b', 'c'];
    expect(await Promise.all(texts.map((each) => call(client, 'echo', { text: each })))).toEqual(texts);
    expect(state.issued).toBe(2);

    Object.assign(state, { valid: 'revoked', refresh: 'revoked' });
    expect(await call(client, 'echo', { text: 'in' })).toContain('mcpwright login desk');
  });

  test('login says so when a server has none', async () => {
    const { code, stderr } = await runCli([
      'login',
      `${await listen(desk2025().handler)}/mcp`,
      '--no-browser',
    ]);
    expect([code, stderr]).toEqual([1, expect.stringContaining('does not ask for a sign-in')]);
  });
});
