import { existsSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findHost } from '../../src/hosts/hosts.ts';
import { logFolderOf } from '../../src/hosts/locations.ts';
import { newUser, put, SERVER, server } from '../hosts/home.ts';
import { serveHttp } from '../support/cli.ts';
import { doctor } from './report.ts';

const isWindows = process.platform === 'win32';

test.skipIf(isWindows)("a server gets the host's PATH, variables and folder, not the shell's", async () => {
  const user = newUser({ 'index.mjs': `import ${JSON.stringify(SERVER)};` });
  const bin = join(user.home, '.nvm', 'bin');
  const old = put(
    join(bin, 'old', 'node'),
    '#!/bin/sh\n[ "$1" = --version ] && echo v14.21.3 && exit\nexit 1',
    0o755,
  );
  symlinkSync(process.execPath, join(bin, 'nvm-node'));
  const servers = {
    nvm: { command: 'nvm-node', args: [SERVER] },
    key: server('needs=SHOP_API_KEY', 'tools=[]'),
    relative: { command: process.execPath, args: ['index.mjs'], cwd: user.cwd },
    shebang: { command: put(join(bin, 'tool'), '#!/usr/bin/env nvm-node\n', 0o755) },
    old: { command: old, args: [SERVER] },
    off: { command: 'no-such-program', disabled: true },
  };
  const env = { PATH: bin + delimiter + process.env.PATH, SHOP_API_KEY: 'only-in-the-shell' };
  const examine = (host: string) => {
    user.write(host, servers);
    return doctor(user, ['--host', host], env);
  };
  const desktop = await examine('claude-desktop');
  expect(desktop.said('nvm')).toMatch(/^error process not-on-path/);
  expect(desktop.said('nvm')).toContain(join(bin, 'nvm-node'));
  expect(desktop.said('key')).toMatch(/missing-variable/);
  expect(desktop.said('relative')).toMatch(/ignores "cwd".*\n.*relative-path.*starts in \/,/);
  expect(desktop.said('relative')).toContain(join(user.cwd, 'index.mjs'));
  expect(desktop.said('shebang')).toMatch(/not-on-path: It needs "nvm-node"/);
  expect(desktop.said('old')).toMatch(/old-node: It runs on Node 14\.21\.3/);
  expect(desktop.said('off')).toBeUndefined();

  const cursor = await examine('cursor');
  expect(cursor.said('nvm')).toMatch(/^warning process not-on-path/);
  expect([cursor.said('key'), cursor.said('relative')]).toEqual(['', '']);
  const gemini = await examine('gemini');
  expect(gemini.said('nvm')).toBe('');
  expect(gemini.said('key')).toMatch(/missing-variable/);
});

test("the host's own rules apply, and the end of its log is shown without secrets", async () => {
  const user = newUser();
  user.write('claude-desktop', {
    a: { ...server(), env: { SHOP_TOKEN: '${SHOP_TOKEN}', OTHER_KEY: 'your-key-here' } },
    b: { ...server(), evn: {} },
    crash: server('crash'),
    remote: { url: 'http://127.0.0.1:9/mcp' },
    typo: { comand: 'node' },
    off: { command: 'x', env: { TOKEN: 'swordfish-123' }, disabled: true },
  });
  const logs = logFolderOf(findHost('claude-desktop'), user.machine) as string;
  put(
    join(logs, 'mcp.log'),
    `${'an old line\n'.repeat(50_000)}sent swordfish-123 \u001b[2J\nthe last line\n`,
  );
  put(join(logs, 'mcp-server-crash.log'), 'why it crashed\n');
  const report = await doctor(user, ['--host', 'claude-desktop']);
  expect(report.said('a')).toMatch(
    /does not expand the variable in "SHOP_TOKEN".*\n.*"OTHER_KEY" still holds a placeholder/,
  );
  expect(report.said('b')).toContain('Did you mean "env"?');
  expect(report.said('remote')).toMatch(/wrong-transport.*connector/);
  expect(report.said('typo')).toMatch(/json:\d+:5: "typo" does not say what to run\. Did you mean "command"/);
  expect(report.said()).toMatch(/^warning tools name-clash.*"look" \(a, b\)/);
  expect(report.logs.map(({ lines }) => lines.at(-1))).toEqual(['the last line', 'why it crashed']);
  expect(report.stdout).not.toContain('swordfish');

  user.write('vscode', { a: { ...server(), env: { KEY: '${input:shop-key}' } } });
  expect((await doctor(user, ['--host', 'vscode'])).said('a')).toMatch(
    /^warning config not-started.*SHOP_KEY/,
  );
  user.write('windsurf', { a: server('many=60'), b: server('many=60') });
  expect((await doctor(user, ['--host', 'windsurf'])).said()).toMatch(
    /error tools tool-count: There are 124 tools/,
  );
  user.write('cursor', { ['s'.repeat(57)]: server() });
  expect((await doctor(user, ['--host', 'cursor'])).said('s'.repeat(57))).toMatch(/names over 60 characters/);
});

test.each([
  [
    'claude-desktop',
    '{\r\n  "mcpServers": {\r\n  },\r\n}',
    /error .*json:3:4: Claude Desktop does not take a trailing comma/,
  ],
  ['claude-desktop', '\ufeff{ // mine\n}', /json:1:3: .* a comment.*\nwarning .*byte order mark/],
  [
    'cursor',
    '{ "mcpServers": {\n"a": { "command": "C:\\Users\\me\\a.exe" } } }',
    /json:2:\d+: .*single backslash/,
  ],
  [
    'cursor',
    '{ "mcpServers": {\n"a": { "command": "C:\\tools\\node.exe" } } }',
    /json:2:\d+: .*single backslash/,
  ],
  ['vscode', '{\n"mcpServers": {} }', /json:2:1: VS Code does not read "mcpServers"/],
  ['codex', '[mcp_servers.a]\ncommand = "C:\\Users\\me"', /toml:2:\d+: .*single backslash/],
  [
    'zed',
    '\ufeff// mine\r\n{ "context_servers": { "ext": { "settings": {} }, }, }',
    /^warning config no-servers/,
  ],
])('a file of %s as people save it loads, or its line is named', async (host, text, expected) => {
  const user = newUser();
  user.write(host, text);
  expect((await doctor(user, ['--host', host])).said()).toMatch(expected);
});

test('a server that fails behind an installed mcpwright is found too', async () => {
  const fine = { ...server('needs=A_TOKEN'), env: { A_TOKEN: '${A_TOKEN}' } };
  const user = newUser({ 'mcp.json': JSON.stringify({ mcpServers: { fine, crash: server('crash') } }) });
  await user.run(['install', 'claude-desktop', 'mcp.json', '--no-check', '-e', 'A_TOKEN=swordfish']);
  const report = await doctor(user, ['--host', 'claude-desktop']);
  expect(report.servers.map(({ name }) => name)).toEqual(['mcpwright', 'mcpwright/crash']);
  expect([report.said('mcpwright/crash'), report.code]).toEqual([expect.stringContaining('early-exit'), 1]);
});

test("a project's own servers are started only when asked for", async () => {
  const user = newUser();
  user.write(
    'claude-code',
    { cloned: server('record=ran'), untyped: { url: 'http://127.0.0.1:9' } },
    'project',
  );
  user.write(
    'claude-code',
    JSON.stringify({ projects: { [user.cwd]: { mcpServers: { local: server() } } } }),
  );
  const unasked = await doctor(user, ['--host', 'claude-code']);
  expect([unasked.said('local'), unasked.said('cloned')]).toEqual([
    '',
    expect.stringContaining('not-started'),
  ]);
  expect(existsSync(join(user.cwd, 'ran'))).toBe(false);
  const asked = await doctor(user, ['--host', 'claude-code', '--scope', 'project']);
  expect([asked.said('cloned'), asked.said('untyped')]).toEqual([
    '',
    expect.stringContaining('without a "type"'),
  ]);
  expect(existsSync(join(user.cwd, 'ran'))).toBe(true);
});

test('a URL that refuses, or speaks another transport, is explained', async () => {
  const user = newUser();
  const key = 'a-key-for-this-test';
  const { url } = await serveHttp(['time'], { env: { ...user.env, MCPWRIGHT_API_KEY: key } });
  const site = createServer((request, response) => {
    if (request.url === '/oauth')
      response.writeHead(401, { 'www-authenticate': 'Bearer resource_metadata="/m"' });
    else response.writeHead(request.url === '/down' ? 502 : 200, { 'content-type': 'text/html' });
    response.end('<html>');
  });
  const gone = createServer();
  const [other, closed] = await Promise.all(
    [site, gone].map(async (each) => {
      await new Promise<void>((resolve) => each.listen(0, '127.0.0.1', resolve));
      return `http://127.0.0.1:${(each.address() as AddressInfo).port}`;
    }),
  );
  gone.close();
  onTestFinished(() => void site.close());
  const good = { type: 'http', url, headers: { Authorization: 'Bearer ${SHOP_KEY}' } };
  user.write('claude-code', {
    good,
    goodSse: { ...good, type: 'sse', url: url.replace('/mcp', '/sse') },
    keyless: { type: 'http', url },
    wrongKey: { ...good, headers: { Authorization: 'Bearer not-the-key' } },
    isSse: { ...good, url: url.replace('/mcp', '/sse') },
    isHttp: { ...good, type: 'sse' },
    noPath: { ...good, url: url.replace('/mcp', '') },
    page: { type: 'http', url: other },
    oauth: { type: 'http', url: `${other}/oauth` },
    down: { type: 'http', url: `${other}/down` },
    closed: { type: 'http', url: closed },
  });
  const report = await doctor(user, ['--host', 'claude-code'], { SHOP_KEY: key });
  expect([report.said('good'), report.said('goodSse')]).toEqual(['', '']);
  expect(report.said('keyless')).toMatch(/^error protocol unauthorized: It refused access \(HTTP 401\)/);
  expect(report.said('wrongKey')).toMatch(/does not accept the key/);
  expect(report.said('isSse')).toMatch(/wrong-transport.*"type": "sse"/);
  expect(report.said('isHttp')).toMatch(/wrong-transport.*"type": "http"/);
  expect(report.said('noPath')).toMatch(/End the URL with \/mcp/);
  expect(report.said('page')).toMatch(/wrong-transport.*text\/html/);
  expect(report.said('oauth')).toMatch(/^warning protocol unauthorized.*Sign in from within Claude Code/);
  expect(report.said('down')).toMatch(/bad-reply.*HTTP 502/);
  expect(report.said('closed')).toMatch(/process unreachable.*ECONNREFUSED/);
  // As with "list", the local key opens a server of ours that is named as a target.
  expect(await doctor(user, [url], { MCPWRIGHT_API_KEY: key })).toMatchObject({
    code: 0,
    servers: [{ tools: 2 }],
  });
});

test('a host named as a target is pointed to --host', async () => {
  expect(await newUser().run(['doctor', 'cursor'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--host cursor'),
  });
});
