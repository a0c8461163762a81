import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { gateway, remote } from '../../src/index.ts';
import { textOf } from '../../src/testing/index.ts';
import { call, isRunning, open, unruly } from '../remote/support.ts';
import { CLI, runCli, serveHttp } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';
import { EVERYTHING, FILESYSTEM } from '../support/official-servers.ts';

const official = (...args: string[]) =>
  remote({
    command: 'node',
    args,
  });
const config = (mcpServers: unknown) =>
  join(tempFolder({ 'mcp.json': JSON.stringify({ mcpServers }) }), 'mcp.json');

test('server-everything works through the gateway', async () => {
  const client = await open(gateway({ all: { service: official(EVERYTHING), trust: true } }), {
    onSampling: () => 'A sampled reply',
    onQuestion: () => ({ action: 'accept', content: { name: '李四' } }),
  });
  expect(await call(client, 'all_get-sum', { a: 2, b: 3 })).toContain('5');
  expect(await call(client, 'all_trigger-sampling-request', { prompt: 'Hi' })).toContain('A sampled reply');
  expect(await call(client, 'all_trigger-elicitation-request')).toContain('李四');
  expect(textOf(await client.getPrompt({ name: 'all_args-prompt', arguments: { city: '北京' } }))).toContain(
    '北京',
  );
  const { content } = await client.callTool({ name: 'all_get-resource-links', arguments: { count: 2 } });
  const links = content.filter((block) => block.type === 'resource_link');
  expect(links).toHaveLength(2);
  for (const { uri } of links) expect((await client.readResource({ uri })).contents).toMatchObject([{ uri }]);
});

test("server-filesystem works, and a client's roots do not widen the operator's folder", async () => {
  const [allowed, other] = [tempFolder(), tempFolder({ 'private.txt': 'Private' })];
  const client = await open(gateway({ fs: official(FILESYSTEM, allowed) }), {
    era: '2025',
    roots: [pathToFileURL(other).href],
    onQuestion: () => ({ action: 'accept', content: {} }),
  });
  const readPrivate = () => call(client, 'fs_read_text_file', { path: join(other, 'private.txt') });
  expect(await readPrivate()).toMatch(/denied/);
  await call(client, 'fs_write_file', { path: join(allowed, '笔记.txt'), content: '你好' });
  expect(readFileSync(join(allowed, '笔记.txt'), 'utf8')).toBe('你好');
  expect(await readPrivate()).toMatch(/denied/);
});

test('a config that starts mcpwright on itself lists the other servers once, and says why', async () => {
  const file = config({});
  const mcpServers = {
    time: { builtin: 'time' },
    me: { command: process.execPath, args: [CLI, 'serve', file] },
  };
  writeFileSync(file, JSON.stringify({ mcpServers }));
  const { stdout, stderr } = await runCli(['list', file]);
  expect(stdout).toContain('get_current_time');
  expect(stdout).not.toMatch(/\bme_/);
  expect(stdout + stderr).toMatch(/"me" points back/);
});

test.skipIf(process.platform === 'win32').each([
  ['SIGTERM', { ON_START: 'linger' }],
  ['SIGKILL', {}],
] as const)("a caller's key does not go upstream, and %s leaves no child", async (signal, env) => {
  const server = unruly(env);
  const key = 'the-callers-own-key';
  const { url, child } = await serveHttp([config({ a: server.target })], { env: { MCPWRIGHT_API_KEY: key } });
  const client = await open(remote({ url, headers: { authorization: `Bearer ${key}` } }));
  expect(Object.keys(JSON.parse(await call(client, 'a_env')))).not.toContain('MCPWRIGHT_API_KEY');
  child.kill(signal);
  await expect.poll(() => server.pids().some(isRunning)).toBe(false);
});
