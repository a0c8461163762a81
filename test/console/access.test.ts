import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createApi } from '../../src/console/api.ts';
import { listenForConsole } from '../../src/console/listen.ts';
import { isLive, issueCode, signIn as spendCode } from '../../src/console/sessions.ts';
import { createKey } from '../../src/guards/keys.ts';
import { lacksTerminal, startInTerminal } from '../cli/terminal.ts';
import { lacksSandbox, openWorkspace } from '../servers/workspace/support.ts';
import { CLI, runCli, serveHttp } from '../support/cli.ts';
import { tempFolder } from '../support/files.ts';
import { newHome, post, SHOP, signIn, startConsole } from './support.ts';

const SECRET = /[\da-f]{32}/;

test('no key that may call tools gets into the console, and a session calls no tools', async () => {
  const { env, store } = newHome();
  const { url, output } = await serveHttp([SHOP], { env: { ...env, MCPWRIGHT_API_KEY: 'local-key' } });
  const actions = Object.keys(createApi(store)).filter((name) => name !== 'signIn');
  const unspent = await issueCode(store);
  for (const key of ['', 'local-key', (await createKey(store, { name: 'ci' })).key, unspent]) {
    const headers = { authorization: `Bearer ${key}`, 'x-console-session': key };
    for (const action of actions) expect((await post(url, action, {}, headers)).status).toBe(401);
    if (key !== unspent) expect(await (await post(url, 'signIn', { code: key })).json()).toBeNull();
  }

  const { token, ask } = await signIn(url, store);
  expect(await ask('approvals')).toEqual({ waiting: [], remembered: [] });
  expect((await fetch(url, { method: 'POST', headers: { authorization: `Bearer ${token}` } })).status).toBe(
    401,
  );
  expect(output.stderr).not.toMatch(SECRET);
});

test('another site is refused, even one that may call the tools, and so is a strange Host', async () => {
  const { env, store } = newHome();
  const app = 'https://app.example.com';
  const served = await serveHttp([SHOP, '--no-auth', '--allow-origin', app], { env });
  const alone = await startConsole();
  for (const { url, store: its } of [{ ...served, store }, alone]) {
    expect((await post(url, 'approvals')).status).toBe(401);
    const { headers } = await signIn(url, its);
    const status = async (more: object) => (await post(url, 'approvals', {}, { ...headers, ...more })).status;
    expect(await status({ origin: new URL(url).origin })).toBe(200);
    for (const origin of [app, 'http://127.0.0.1:1', 'null']) expect(await status({ origin })).toBe(403);
    expect(await status({ 'sec-fetch-site': 'same-site' })).toBe(403);

    const page = new URL('/console/', url);
    const [rebound] = await once(get(page, { headers: { host: 'rebound.example' } }), 'response');
    expect(rebound.resume().statusCode).toBe(403);
    const policy = (await fetch(page)).headers.get('content-security-policy');
    expect(policy).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
    expect(policy).not.toContain('unsafe');
  }
});

test('a session is worth nothing to whatever takes the port after its server', async () => {
  const { url, store } = await startConsole();
  const { headers } = await signIn(url, store);
  const other = await listenForConsole({ store, log: console }, 0);
  onTestFinished(other.close);
  expect((await post(url, 'approvals', {}, headers)).status).toBe(200);
  expect((await post(other.url, 'approvals', {}, headers)).status).toBe(401);
});

test('bad input is named, and the next request works', async () => {
  const { url, store } = await startConsole();
  const { ask, headers } = await signIn(url, store);
  expect((await ask('decide', { id: 'ab', decision: 'maybe' })).error.message).toContain('decision');
  expect(await ask('decide', { id: 'ab', decision: 'approve' })).toBe(false);
  expect((await post(url, 'signIn', { code: 'x'.repeat(10_000) })).status).toBe(413);
  expect((await post(url, 'constructor', {}, headers)).status).toBe(404);
  expect((await fetch(new URL('..%2Fcli.js', url))).status).toBe(404);
  await ask('signOut');
  expect((await post(url, 'approvals', {}, headers)).status).toBe(401);
});

test('a code works once, codes and sessions expire, and no file holds either', async () => {
  const { store, home } = newHome();
  const [code, late] = [await issueCode(store), await issueCode(store)];
  const tokens = (await Promise.all([spendCode(store, code), spendCode(store, code)])).filter(Boolean);
  expect(tokens).toHaveLength(1);
  const files = readdirSync(home).map((name) => readFileSync(join(home, name), 'latin1'));
  expect(files.join()).not.toMatch(new RegExp([code, late, ...tokens].join('|')));

  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now() + 11 * 60_000);
  expect(await spendCode(store, late)).toBeUndefined();
  expect(await isLive(store, tokens[0], 'session')).toBe(true);
  vi.setSystemTime(Date.now() + 7 * 86_400_000);
  expect(await isLive(store, tokens[0], 'session')).toBe(false);
});

test('without a terminal no code is made or shown', async () => {
  const { output, env, url } = await startConsole();
  const asked = await runCli(['console', '--code'], { env });
  expect(asked.code).toBe(2);
  expect(JSON.stringify([output, asked])).not.toMatch(SECRET);

  const clash = await runCli(['console', '--port', new URL(url).port], { env });
  expect(clash).toMatchObject({ code: 2, stderr: expect.stringContaining('--port') });
});

test('--no-console leaves the page out', async () => {
  const { url } = await serveHttp([SHOP, '--no-console']);
  expect((await fetch(new URL('/console/', url))).status).toBe(404);
});

test('serving on stdio loads nothing of the console', async () => {
  async function loadsConsole(args: string[]) {
    const loaded = tempFolder();
    await runCli(args, { env: { NODE_V8_COVERAGE: loaded } });
    const scripts = readdirSync(loaded).flatMap(
      (name) => JSON.parse(readFileSync(join(loaded, name), 'utf8')).result,
    );
    const ours = scripts.filter(({ url }) => url.startsWith('file:') && !url.includes('node_modules'));
    expect(ours.length).toBeGreaterThan(0);
    return ours.some(({ url }) =>
      /x-console-session|console_secrets/.test(readFileSync(fileURLToPath(url), 'utf8')),
    );
  }
  expect(await loadsConsole(['serve', 'time'])).toBe(false);
  expect(await loadsConsole(['console', '--help'])).toBe(true);
});

describe.skipIf(lacksTerminal())('on a terminal', () => {
  test.skipIf(lacksSandbox())(
    'a sandboxed command gets no code that works, even with a terminal',
    async () => {
      const { home, store } = newHome();
      vi.stubEnv('HOME', tempFolder());
      vi.stubEnv('MCPWRIGHT_HOME', home);
      onTestFinished(() => void vi.unstubAllEnvs());
      const terminal = `python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])'`;
      const command = `MCPWRIGHT_HOME=${home} ${terminal} ${process.execPath} ${CLI} console --code`;
      const works = (output: string) => isLive(store, SECRET.exec(output)?.[0] ?? '', 'code');
      expect(await works(execSync(command, { cwd: tempFolder() }).toString())).toBe(true);

      const { call } = await openWorkspace({}, { approves: true });
      const output = JSON.stringify((await call('run_command', { command })).structuredContent);
      expect(output).toMatch(/Enter this code|store cannot be written/);
      expect(await works(output)).toBe(false);
    },
  );

  test('console prints a link, and another at Enter; --code prints only a code', async () => {
    const { env } = newHome();
    const terminal = startInTerminal(['console', '--port', '0', '--no-browser'], { env });
    await terminal.answer('Press Enter', '');
    await expect.poll(() => terminal.screen().match(/http\S+/g)?.length).toBe(2);
    const [url] = /http\S+/.exec(terminal.screen()) ?? [];
    const other = startInTerminal(['console', '--code'], { env });
    expect(await other.exited).toBe(0);

    const codes = (terminal.screen() + other.screen()).match(new RegExp(SECRET, 'g')) ?? [];
    expect(codes).toHaveLength(3);
    for (const code of codes) expect(await (await post(url, 'signIn', { code })).json()).toMatch(SECRET);
    terminal.press('\x03');
    expect(await terminal.exited).toBe(0);
  });
});
