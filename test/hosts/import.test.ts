import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'dotenv';
import { expect, test } from 'vitest';
import { json } from '../../src/hosts/json.ts';
import { lacksTerminal, startInTerminal } from '../cli/terminal.ts';
import { lacks } from '../support/programs.ts';
import { newUser, put, server } from './home.ts';

const read = ({ cwd }: { cwd: string }, name = 'mcpwright.json') => readFileSync(join(cwd, name), 'utf8');
const imported = (user: { cwd: string }) => Object(json.parse(read(user)).mcpServers);

test('servers are copied beside what is there, with their secrets in .env', async () => {
  const ours =
    '{\n  // mine\n  "mcpServers": { "taken": { "builtin": "time" } },\n  "policy": { "timeout": "5s" }\n}\n';
  const user = newUser({ 'mcpwright.json': ours, '.env': 'SHOP_TOKEN=older-value' });
  const secrets = ["it's #1 \\n ${X}", 'arg-secret', 'url-secret', 'header-secret'];
  user.write('claude-desktop', {
    shop: {
      ...server('needs=SHOP_TOKEN', '--api-key', 'arg-secret', 'postgres://li:url-secret@db/shop'),
      env: { SHOP_TOKEN: secrets[0], REGION: 'cn' },
      autoApprove: ['wipe'],
      trust: true,
    },
    far: {
      url: 'http://127.0.0.1:9/mcp',
      headers: { Authorization: 'Bearer header-secret' },
      disabled: true,
    },
    crash: { ...server('crash'), env: { DB_PASSWORD: 20240131, MAP_AK: 'map-secret' } },
    taken: { ...server(), env: { UNUSED_TOKEN: 'not-needed' } },
    self: { command: 'npx', args: ['-y', 'mcpwright@latest', 'serve'] },
    shell: { command: 'cmd', args: ['/c', 'npx mcpwright serve'] },
    broken: { command: 'x', args: 'not a list' },
  });
  const { code, stdout } = await user.run(['import', 'claude-desktop']);
  expect(code).toBe(0);
  expect(stdout).toContain('shop: 2 tools; these will need approval: wipe.');
  expect(stdout).toMatch(/crash: .*exited with code 3/);
  expect(stdout).toMatch(
    /"taken": Another server.*\n.*"self": It runs mcpwright itself.*\n.*"shell": It runs.*\n.*"broken": .*"args" must be a list/,
  );
  expect(Object.keys(imported(user))).toEqual(['taken', 'shop', 'far', 'crash']);
  expect(imported(user)).toMatchObject({
    taken: { builtin: 'time' },
    far: { headers: { Authorization: 'Bearer ${FAR_SECRET}' } },
  });
  expect(imported(user).shop).toEqual({
    ...server('needs=SHOP_TOKEN', '--api-key', '${SHOP_SECRET}', 'postgres://li:${SHOP_SECRET_2}@db/shop'),
    env: { SHOP_TOKEN: '${SHOP_SHOP_TOKEN}', REGION: 'cn' },
  });
  expect(read(user)).toMatch(/\/\/ mine.*"timeout": "5s"/s);
  expect(read(user) + stdout).not.toMatch(/\w-secret/);
  expect(Object.values(parse(read(user, '.env'))).sort()).toEqual(
    [...secrets, 'older-value', '20240131', 'map-secret'].sort(),
  );
  expect(read(user, '.gitignore')).toBe('.env\nmcpwright.json\n');

  const before = [read(user), read(user, '.env')];
  expect((await user.run(['import', 'claude-desktop'])).stdout).toContain('"shop": It is there already.');
  expect([read(user), read(user, '.env')]).toEqual(before);
  await user.run(['import', 'claude-desktop', '--trust', 'shop']);
  expect(imported(user).shop.trust).toBe(true);
});

test.each([
  [
    'codex',
    '[mcp_servers.a]\ncommand = "x"\nenv_vars = ["A_KEY"]\ndisabled_tools = ["rm"]\n[mcp_servers.b]\nurl = "http://127.0.0.1:9"\nbearer_token_env_var = "B"\nenabled = false',
    {
      a: { command: 'x', env: { A_KEY: '${A_KEY:-}' }, exclude: ['rm'] },
      b: { url: 'http://127.0.0.1:9', headers: { Authorization: 'Bearer ${B}' }, disabled: true },
    },
  ],
  [
    'zed',
    { a: { command: { path: 'x', args: ['${A}'] }, settings: {} }, extension: { settings: {} } },
    { a: { command: 'x', args: ['$${A}'] } },
  ],
  [
    'gemini',
    { a: { httpUrl: 'http://127.0.0.1:9', headers: { 'X-Key': '$A_KEY' } } },
    { a: { url: 'http://127.0.0.1:9', headers: { 'X-Key': '${A_KEY}' } } },
  ],
  [
    'windsurf',
    { a: { serverUrl: 'http://127.0.0.1:9/${env:A}' } },
    { a: { url: 'http://127.0.0.1:9/${env:A}' } },
  ],
])("%s's own spellings become ours", async (host, content, expected) => {
  const user = newUser();
  user.write(host, content);
  expect((await user.run(['import', host, '--no-check'])).code).toBe(0);
  expect(imported(user)).toEqual(expected);
  expect(existsSync(join(user.cwd, '.env'))).toBe(false);
});

test("a project's servers are copied but not started, and a broken config of ours is left alone", async () => {
  const user = newUser();
  user.write('vscode', { cloned: server('record=ran') }, 'project');
  expect((await user.run(['import', 'vscode'])).stdout).toContain('cloned: It was not started.');
  expect([Object.keys(imported(user)), existsSync(join(user.cwd, 'ran'))]).toEqual([['cloned'], false]);
  put(join(user.cwd, 'mcpwright.json'), '{ "mcpServers": {');
  expect(await user.run(['import', 'vscode'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('never closed'),
  });
  expect(read(user)).toBe('{ "mcpServers": {');
});

const lacksGit = lacks('git', spawnSync('git', ['--version']).status === 0);

test.skipIf(lacksGit)('a password that looks like any word is not committed unawares', async () => {
  const user = newUser();
  const git = (...args: string[]) => execFileSync('git', args, { cwd: user.cwd, encoding: 'utf8' });
  const db = { command: 'x', args: ['-p', 'swordfish'] };
  git('init', '-q');
  user.write('cursor', { db });
  await user.run(['import', 'cursor', '--no-check']);
  git('add', '.');
  expect(git('ls-files')).toBe('.gitignore\n');
  if (process.platform !== 'win32') expect(statSync(join(user.cwd, 'mcpwright.json')).mode & 0o077).toBe(0);

  put(join(user.cwd, '.gitignore'), '');
  git('add', '.');
  user.write('cursor', { other: db });
  expect((await user.run(['import', 'cursor', '--no-check'])).stdout).toContain('before you commit');
  expect(read(user, '.gitignore')).toBe('');
});

test.skipIf(lacksGit)('no secret goes into a .env that git tracks', async () => {
  const user = newUser({ '.env': 'A=1\n' });
  for (const args of [
    ['init', '-q'],
    ['add', '-f', '.env'],
  ])
    execFileSync('git', args, { cwd: user.cwd });
  user.write('cursor', { a: { command: 'x', env: { A_TOKEN: 'swordfish' } } });
  expect((await user.run(['import', 'cursor'])).stderr).toContain('git tracks the .env');
  expect([read(user, '.env'), existsSync(join(user.cwd, 'mcpwright.json'))]).toEqual(['A=1\n', false]);
});

test.skipIf(lacksTerminal())('on a terminal, it offers to trust each server', async () => {
  const user = newUser();
  user.write('cursor', { a: server() }, 'project');
  user.write('cursor', { b: server() });
  const terminal = startInTerminal(['import', 'cursor'], user);
  await terminal.answer('Start these too?', 'y');
  await terminal.answer('Trust "a"', '是');
  await terminal.answer('Trust "b"', '');
  expect(await terminal.exited).toBe(0);
  expect([imported(user).a.trust, imported(user).b.trust]).toEqual([true, undefined]);
});
